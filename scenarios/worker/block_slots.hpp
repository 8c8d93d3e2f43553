#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "scenarios/run/protocol.hpp"

namespace gpuwait {

// Decides whose block records survive a pass. Each job writes into a slot of device memory, and when all are
// taken, the job that completed quickest gives its slot up.
class BlockSlots {
 public:
  // A graph cannot be told its slot, so its jobs take them in turn and the last ones survive.
  BlockSlots(u32 slots, std::size_t jobs, bool in_turn);

  // There must be more slots than jobs in flight. With no slots at all, the result is 0, which is out of
  // range.
  u32 take(std::size_t job);
  void retire(std::size_t job, const JobLog& log);
  [[nodiscard]] std::optional<u32> slot_of(std::size_t job) const;

 private:
  bool in_turn_;
  std::vector<u32> slot_of_job_;
  std::vector<std::size_t> job_in_slot_;        // one past the last job, until the slot is first taken
  std::vector<std::pair<Nanos, u32>> retired_;  // a heap, the quickest on top
};

// The measured jobs whose blocks are most worth keeping, best first: the worst by start latency and by
// response in turn, then the first.
std::vector<std::size_t> jobs_to_keep(const TaskLog& log, std::size_t worst);

// The first job of the log that was unfinished during `time`.
std::optional<std::size_t> job_during(const TaskLog& log, const Interval& time);

}  // namespace gpuwait
