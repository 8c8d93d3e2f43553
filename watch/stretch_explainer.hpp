#pragma once

#include "watch/slow_causes.hpp"
#include "watch/stretch.hpp"

namespace gpuwait {

// Gives the jobs of one stretch after another their reasons and causes, and analyses a stretch a second time
// where a slow job needs that.
class StretchExplainer {
 public:
  explicit StretchExplainer(SlowCauses::Options options) : causes_(options) {}

  // It frees the stretch's analysis.
  void explain(Stretch& stretch);

 private:
  struct SlowJob {
    Pid pid = 0;
    std::optional<std::uint32_t> thread;
    Interval open;
    SeenJob* seen = nullptr;
  };

  void forget(const Stretch& stretch);
  void explain_again(const Analysis& analysis, bool is_loop, std::span<const SlowJob> slow);

  SlowCauses causes_;
  std::map<Pid, Time> last_usual_;  // the release of each process's last job of usual length
  std::uint64_t series_ = 0;
  bool had_slow_job_ = false;  // in the last stretch
};

}  // namespace gpuwait
