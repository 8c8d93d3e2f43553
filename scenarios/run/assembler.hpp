#pragma once

#include <optional>
#include <vector>

#include "probes/timer_reading.hpp"
#include "scenarios/run/protocol.hpp"
#include "scenarios/scenario.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

struct PassLog {
  Timing timing;
  TimerReading before;
  Time start;
  TimerReading after;
  std::vector<ProcessLog> processes;  // the mix's, in order, copy by copy
};

using TrialLog = std::vector<PassLog>;

// Puts workers' logs into a trace that already has its device and points. Needs no GPU.
class Assembler {
 public:
  explicit Assembler(Trace& trace);

  // Whether the same task has been measured alone before, at any point.
  [[nodiscard]] bool has_alone(const Mix& single) const { return find_alone(single).has_value(); }
  void add_alone(PointId point, const Mix& single, const TrialLog& log);
  // Its tasks are linked to the trials alone that have been added.
  TrialId add_together(PointId point, const Mix& mix, const TrialLog& log);

 private:
  struct Alone {
    TaskSpec task;
    ProcessSpec process;
    TaskId id;
  };
  struct Thread {
    TaskId id;
    std::size_t spec = 0;
    std::vector<StreamId> streams;
  };

  [[nodiscard]] std::optional<TaskId> find_alone(const Mix& single) const;
  std::vector<Thread> add_trial(const Trial& trial, const Mix& mix, const TrialLog& log);
  std::vector<Thread> add_threads(TrialId trial, const Mix& mix, const PassLog& pass);
  std::vector<std::optional<JobId>> add_jobs(TaskId task, const TaskLog& log, const PassLog& pass,
                                             const Interval& window);
  void add_clock(const PassLog& pass);

  Trace& trace_;
  std::vector<Alone> alone_;
  std::vector<ClockReading> readings_;
};

// Does nothing if the trace has that note already.
void add_note(Trace& trace, const std::string& sentence);

// Makes a recorded command a task of `together`, and of `alone` if it was measured by itself too. Only what
// it did around those trials' windows is kept. Needs no GPU.
void add_command(Trace& trace, const CommandSpec& spec, Trace recorded, TrialId together,
                 std::optional<TrialId> alone);

}  // namespace gpuwait
