#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "watch/pid.hpp"

namespace gpuwait {

// What is far longer than a process's recent jobs.
class Thresholds {
 public:
  struct Threshold {
    Nanos usual{};
    std::optional<Nanos> over;  // absent until enough jobs have been seen
  };

  void add(Pid pid, Nanos time);
  void keep_only(const std::set<Pid>& pids);

  // A process with few jobs of its own goes by those of all, and its first job by the first jobs of all.
  [[nodiscard]] Threshold of(Pid pid) const;
  [[nodiscard]] Threshold of_all() const;

 private:
  std::map<Pid, std::deque<Nanos>> own_;
  std::deque<Nanos> all_;
  std::deque<Nanos> firsts_;
};

}  // namespace gpuwait
