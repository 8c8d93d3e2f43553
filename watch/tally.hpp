#pragma once

#include <iosfwd>

#include "watch/saves.hpp"
#include "watch/seen_job.hpp"

namespace gpuwait {

// What a watcher has seen since it began. Its size does not grow with that.
class Tally {
 public:
  struct Health {
    std::int64_t records_lost = 0;
    Nanos unexamined{};
  };

  void add(const SeenJob& job);

  // In Prometheus's text format. `rank` is a label of every series, unless it is empty.
  void write_metrics(std::ostream& out, const Saves& saves, Health health, const std::string& rank) const;
  // For the end of the program.
  [[nodiscard]] std::vector<std::string> summary(const Saves& saves, Health health) const;

 private:
  // In seconds. One more bucket has no bound.
  static constexpr std::array bounds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                     0.1,    0.25,    0.5,    1.0,   2.5,    5.0,   10.0, 30.0,  60.0};
  struct Count {
    std::int64_t jobs = 0;
    Nanos worst{};

    void add(const Count& more) { *this = {jobs + more.jobs, std::max(worst, more.worst)}; }
  };
  struct OfName {
    std::array<std::int64_t, bounds.size() + 1> buckets{};
    Nanos time{};
    std::map<Reason, Nanos> reasons;
    std::int64_t slow = 0;
    Count start_up;
    Count idled;
  };

  std::map<std::string, OfName> names_;
  std::map<std::string, Count> causes_;
  std::int64_t stalled_ = 0;  // slow only by the recording's fault
};

}  // namespace gpuwait
