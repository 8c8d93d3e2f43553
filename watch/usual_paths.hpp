#pragma once

#include <set>

#include "analysis/path/excess.hpp"
#include "watch/pid.hpp"

namespace gpuwait {

// The mean path of each process's usual jobs, kept for when a slow job has none near it.
class UsualPaths {
 public:
  struct Usual {
    Nanos job_time{};
    PathTimes times;
  };

  // Whether the one that it has is worth renewing with a job of that moment.
  [[nodiscard]] bool is_stale(Pid pid, Time now) const;
  void remember(Pid pid, const Trace& trace, const Usual& usual, Time now);
  // It has the places of `like`, which is a path of this trace. Each reason's other time has no place.
  [[nodiscard]] Usual recall(Pid pid, const Trace& trace, const PathTimes& like) const;
  void keep_only(const std::set<Pid>& pids);

 private:
  struct Remembered {
    Time when;
    Nanos job_time{};
    std::map<std::pair<Reason, std::size_t>, Nanos> times;  // by a hash of the place
  };

  std::map<Pid, Remembered> remembered_;
};

}  // namespace gpuwait
