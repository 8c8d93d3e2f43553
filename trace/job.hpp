#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/time.hpp"
#include "trace/id.hpp"

namespace gpuwait {

struct Parameter {
  std::string name;
  std::string value;  // as written in the scenario

  bool operator==(const Parameter&) const = default;
};

// One combination of a scenario's parameters. Every point of a trace has the same names in the same order.
// A point with no trial and no `skipped` was not reached: the trace is partial.
struct Point {
  std::vector<Parameter> parameters;
  std::optional<std::string> skipped;  // why this GPU or driver could not run it

  bool operator==(const Point&) const = default;
};

// One measurement: a point's tasks together, or one of them alone. Trials never overlap in time.
struct Trial {
  PointId point{};
  bool alone = false;
  // The measured time, without warm-up and cool-down. A long trial has several windows, between which all
  // work drains and the clocks are matched again.
  std::vector<Interval> windows;

  bool operator==(const Trial&) const = default;
};

// The numbers are stored in files: add to them, never renumber.
enum class Release : std::uint8_t {
  back_to_back = 0,
  periodic = 1,
  rounds = 2,
  poisson = 3,
  launches = 4,  // a command with no jobs: each of its ops is released when its launch call starts
};

// A host thread in one trial. Its name is unique in the trial, except that copies share theirs.
struct Task {
  TrialId trial{};
  ProcessId process{};
  std::string name;
  std::optional<std::uint32_t> copy;  // 0, 1, ... among several copies, those of copied processes included
  Release release = Release::back_to_back;
  Nanos span{};  // the time that its measured jobs account for: throughput is those finished, over this
  std::optional<TaskId> alone;  // the same task in a trial of its own, perhaps one of an earlier point
  // A measured job was unfinished when the other tasks had to stop, so its longest latencies are lower
  // bounds.
  bool outlasted = false;

  bool operator==(const Task&) const = default;
};

// One measured repetition of a task's steps. A task's jobs are stored in the order of their release, so in
// rounds the nth job of every task belongs to the nth round.
struct Job {
  TaskId task{};
  Time release;  // as scheduled, however late the host was
  // When the host saw it end. Absent if the run ended before an overloaded task could launch it.
  std::optional<Time> seen;
  std::optional<Nanos> cpu_time;
  // False if some of its GPU work is missing from the trace, so that its start and end are unknown.
  bool whole = true;

  bool operator==(const Job&) const = default;
};

// Every step that creates a context has a HostStep of this name, beside any under its own name.
inline constexpr const char* context_creation = "context creation";

// A named step of a job that puts no op on the GPU, such as a sync or a free.
struct HostStep {
  JobId job{};
  NameId step{};
  Interval call;
  bool creates_context = false;  // which takes the GPU from others

  bool operator==(const HostStep&) const = default;
};

}  // namespace gpuwait
