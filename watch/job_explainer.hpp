#pragma once

#include "watch/examination.hpp"
#include "watch/slow_causes.hpp"

namespace gpuwait {

// Gives the jobs of one examination after another their reasons and causes. It makes a second analysis
// where a slow job needs that.
class JobExplainer {
 public:
  explicit JobExplainer(SlowCauses::Options options) : causes_(options) {}

  // It frees their analysis.
  void explain(Examination& found);

 private:
  struct SlowJob {
    Pid pid = 0;
    std::optional<std::uint32_t> thread;
    Interval open;
    SeenJob* seen = nullptr;
  };

  void forget(const Examination& found);
  void explain_again(const Analysis& analysis, bool is_loop, std::span<const SlowJob> slow);

  SlowCauses causes_;
  std::map<Pid, Time> last_usual_;  // the release of each process's last job of usual length
  std::uint64_t series_ = 0;
  bool had_slow_job_ = false;  // in the last examination
};

}  // namespace gpuwait
