#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "collectors/spool/activity.hpp"
#include "probes/records.hpp"
#include "probes/timer_reading.hpp"
#include "scenarios/loader.hpp"
#include "trace/op.hpp"

namespace gpuwait {

// What a worker hands back from one pass. Host times are on the trace's clock; the probes' records and
// CUPTI's are still on their own clocks.

struct JobLog {
  Time release;
  Time seen;
  Nanos cpu_time{};
  bool measured = false;
};

struct PacedJobs {
  std::vector<JobLog> jobs;  // all that were launched
  std::vector<Time> never_launched;
  bool log_full = false;
  bool outlasted = false;  // a measured job ended after the other tasks had to stop

  static auto fields(auto& self) {
    return std::tie(self.jobs, self.never_launched, self.log_full, self.outlasted);
  }
};

struct StepLog {
  std::optional<u32> probe;  // its place among a job's OpRecords
  u32 first_block = 0;       // and among a job's BlockRecords
  Shape shape;
};

struct JobBlocks {
  u32 job = 0;
  std::vector<BlockRecord> blocks;

  static auto fields(auto& self) { return std::tie(self.job, self.blocks); }
};

struct TaskLog {
  std::uint32_t task = 0;  // in the mix
  std::uint32_t copy = 0;  // in its process
  std::uint32_t thread = 0;
  std::uint32_t context = 0;
  std::optional<std::uint16_t> partition_sms;  // as granted
  std::vector<int> priorities;                 // in force, for each of the task's streams
  std::vector<StepLog> steps;
  PacedJobs paced;
  std::vector<Interval> calls;  // job by job: one for each step, or one for a graph
  std::vector<OpRecord> probes;
  std::vector<GapRecord> gaps;
  std::uint32_t gaps_dropped = 0;
  std::vector<JobBlocks> blocks;

  static auto fields(auto& self) {
    return std::tie(self.task, self.copy, self.thread, self.context, self.partition_sms, self.priorities,
                    self.steps, self.paced, self.calls, self.probes, self.gaps, self.gaps_dropped,
                    self.blocks);
  }
};

struct ProcessLog {
  std::int64_t pid = 0;
  std::vector<TaskLog> tasks;
  std::vector<std::string> notes;
  Activity activity;  // has no clock readings if CUPTI was off

  static auto fields(auto& self) { return std::tie(self.pid, self.tasks, self.notes, self.activity); }
};

// The runner asks, and a worker answers each request once. During a pass it also sends heartbeats.

// The descriptors that a child of the runner starts with.
inline constexpr int channel_descriptor = 3;
inline constexpr int barrier_descriptor = 4;

// Answered with Greeting.
struct Hello {
  ScenarioInput scenario;
  int device = 0;
  bool cupti = true;
  WaitMode wait = WaitMode::spin;
  bool mps = false;
  Nanos clock_origin{};

  static auto fields(auto& self) {
    return std::tie(self.scenario, self.device, self.cupti, self.wait, self.mps, self.clock_origin);
  }
};

// Answered with Done, once everything is allocated and loaded.
struct Prepare {
  std::size_t point = 0;
  std::optional<std::size_t> alone;  // the task, if it is to run on its own
  std::size_t pass = 0;
  std::size_t process = 0;
  int copy = 0;
};

struct ReadClock {};  // answered with TimerReading
struct Run {};        // answered with Done, once the GPU is idle again
struct Collect {};    // answered with ProcessLog

using Request = std::variant<Hello, Prepare, ReadClock, Run, Collect>;

struct Greeting {
  std::string cupti_version;

  static auto fields(auto& self) { return std::tie(self.cupti_version); }
};

struct Done {};
struct Alive {};

// The answer to any request that failed. The worker then exits.
struct Failure {
  enum class Kind : std::uint8_t { broken, bad_input, unsupported };

  Kind kind = Kind::broken;
  std::string message;

  static auto fields(auto& self) { return std::tie(self.kind, self.message); }
};

using Reply = std::variant<Done, Alive, Greeting, TimerReading, ProcessLog, Failure>;

}  // namespace gpuwait
