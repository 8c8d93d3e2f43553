#pragma once

#include "collectors/window/window.hpp"

namespace gpuwait {

// Whether a range is one of those that `name` stands for, with or without its numbers.
bool is_named(const std::string& range, const std::optional<std::string>& name);

// Follows the ranges that close beside the jobs' own.
class RangeNames {
 public:
  struct Outer {
    std::string name;
    Time first;  // when the first of them opened
  };

  // Looks at the chunks after `last_chunk`. Returns ranges that have held jobs twice, if there are any.
  std::optional<Outer> add(const WindowSnapshot& snapshot, std::uint64_t last_chunk,
                           const std::optional<std::string>& jobs);
  // A few of the names, but for that of the jobs.
  [[nodiscard]] std::vector<std::string> others(const std::optional<std::string>& jobs) const;

 private:
  std::set<std::string> seen_;
  std::map<std::string, Time> around_;                                    // the first that held a job
  std::map<std::pair<std::int64_t, std::uint32_t>, Interval> last_jobs_;  // by process and thread
};

}  // namespace gpuwait
