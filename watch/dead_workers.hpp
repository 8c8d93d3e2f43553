#pragma once

#include <map>
#include <set>

#include "watch/job_names.hpp"
#include "watch/pid.hpp"

namespace gpuwait {

struct DeadWorkers {
  std::string what;               // "python:812 exited with a status other than 0"
  std::set<Pid> stuck;            // those that had long been in a job
  Time last_heard = Time::max();  // of those, the earliest
};

// Finds the processes that did GPU work and then failed or vanished, each once.
class DeadWorkerFinder {
 public:
  // A program often kills its idle workers as it ends, so with `is_last` a vanished one counts only if it was
  // stuck.
  std::optional<DeadWorkers> find(const WindowSnapshot& snapshot, const JobNames& names, bool is_last);

 private:
  std::set<Pid> told_;
  std::multimap<Time, std::string> failed_;  // their names by their exit, until the program has outlived them
};

}  // namespace gpuwait
