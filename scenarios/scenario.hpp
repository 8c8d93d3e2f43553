#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "probes/wait_mode.hpp"
#include "scenarios/step.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// What a scenario may ask for. docs/scenario-files.md lists these.
namespace limit {
inline constexpr std::size_t file_bytes = 1U << 20U;
inline constexpr std::size_t points = 1000;
inline constexpr int processes = 32;
inline constexpr int threads = 256;  // tasks and their copies, in one point
inline constexpr int streams = 1024;
inline constexpr int nesting = 8;
inline constexpr int steps_per_job = 100'000;
inline constexpr int steps_in_all = 1'000'000;
inline constexpr int items = 10'000;
inline constexpr int rounds = 1'000'000;
inline constexpr int cold_launches = 1000;
inline constexpr int in_flight = 1024;
inline constexpr Nanos time = std::chrono::hours(1);
inline constexpr std::int64_t bytes = std::int64_t{1} << 40U;
}  // namespace limit

// Stands for the most urgent priority of whichever GPU runs the scenario.
inline constexpr int highest_priority = std::numeric_limits<int>::min();

struct StreamSpec {
  std::string shared_name;  // tasks of one process that give the same name share it; empty for a task's own
  int number = 0;           // among the task's own
  int priority = 0;
  StreamKind kind = StreamKind::non_blocking;

  bool operator==(const StreamSpec&) const = default;
};

struct ReleaseSpec {
  Release kind = Release::back_to_back;
  Nanos time{};  // the pause, the period, the offset into a round, or the mean interval
  Nanos jitter{};

  bool operator==(const ReleaseSpec&) const = default;
};

enum class GraphMode : std::uint8_t { none, plain, node_priorities };

struct TaskSpec {
  std::string name;
  std::string place;
  std::string process;
  int copies = 1;
  ReleaseSpec release;
  int in_flight = 1;
  std::vector<int> cpus;
  bool shares_cpu = false;  // one for all such tasks of its process, whichever the process is on
  bool own_context = false;
  std::string partition;
  GraphMode graph = GraphMode::none;
  std::vector<StreamSpec> streams;  // a graph is launched into the first
  std::vector<Step> steps;

  [[nodiscard]] std::set<std::string> recorded_events() const;
  [[nodiscard]] bool records(const std::string& event) const;
  bool operator==(const TaskSpec&) const = default;
};

// A task that is a real program.
struct CommandSpec {
  std::string name;
  std::string place;
  std::vector<std::string> words;  // at least the program
  std::map<std::string, std::string> environment;
  std::string range;  // the NVTX range that stands for a job, if any
  Nanos settle = std::chrono::seconds(1);
};

struct Partition {
  std::string name;
  std::optional<int> sms;  // absent for the rest

  bool operator==(const Partition&) const = default;
};

// What is fixed once a process has started. Points that agree on it can use the same worker.
struct ProcessSetup {
  std::map<std::string, std::string> environment;
  WaitMode wait = WaitMode::spin;
  bool mps = false;

  bool operator==(const ProcessSetup&) const = default;
};

struct ProcessSpec {
  std::string name;
  int copies = 1;
  ProcessSetup setup;
  std::vector<Partition> partitions;  // the rest comes last

  bool operator==(const ProcessSpec&) const = default;
};

struct Timing {
  Nanos duration{};  // zero in rounds
  int rounds = 0;
  Nanos warmup{};
  Nanos round_gap{};
  std::optional<Nanos> timeout;

  bool operator==(const Timing&) const = default;
};

// What runs at one point. Every process has a task.
struct Mix {
  Point point;
  Timing timing;
  std::vector<ProcessSpec> processes;
  std::vector<TaskSpec> tasks;
  std::vector<CommandSpec> commands;

  [[nodiscard]] const ProcessSpec& process_of(const TaskSpec& task) const;
  [[nodiscard]] int thread_count() const;
};

struct Scenario {
  ScenarioSource source;
  Question question;
  std::vector<Mix> mixes;
};

}  // namespace gpuwait
