#pragma once

#include "watch/examination.hpp"
#include "watch/slow_causes.hpp"

namespace gpuwait {

// Gives the jobs of one examination after another their reasons and causes. It makes a second analysis
// where a slow job needs that.
class JobExplainer {
 public:
  explicit JobExplainer(SlowCauses::Options options) : options_(options) {}

  // It frees their analysis.
  void explain(Examination& found, bool follows_slow_job);

 private:
  struct Series {
    SlowCauses causes;
    std::map<Pid, Time> last_usual;  // the release of each process's last job of usual length
  };
  struct SlowJob {
    Pid pid = 0;
    std::optional<std::uint32_t> thread;
    Interval open;
    SeenJob* seen = nullptr;
  };
  // Of one series. They outlive the analysis.
  struct SlowJobs {
    Series* series = nullptr;
    std::optional<std::string> name;  // a loop has none
    std::vector<SlowJob> jobs;
    Time usual_from =
        Time::max();  // of an analysis with usual jobs to compare them with, if this one lacks some
  };

  void forget(const Examination& found);
  SlowJobs explain_part(const Analysis& analysis, const Examination::Part& part, std::span<SeenJob> jobs);
  static void explain_again(const Analysis& analysis, const SlowJobs& slow);

  SlowCauses::Options options_;
  std::map<std::uint64_t, Series> series_;
};

}  // namespace gpuwait
