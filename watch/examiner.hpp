#pragma once

#include "os/foreground.hpp"
#include "watch/dead_workers.hpp"
#include "watch/job_explainer.hpp"
#include "watch/job_monitor.hpp"
#include "watch/shared_delays.hpp"
#include "watch/stopped_loops.hpp"
#include "watch/tally.hpp"
#include "watch/watcher.hpp"

namespace gpuwait {

// Looks through the window for what is worth saving, and keeps the metrics. All that it is given must outlive
// it.
class Examiner {
 public:
  Examiner(const WatchOptions& options, const Foreground& program, const SpoolFolder& spool,
           const Window& window, host::Sampler& sampler);

  // Examines the window if that is due or a save was asked for.
  void step();
  // Once the program has ended.
  void finish();

 private:
  void examine(const std::shared_ptr<const WindowSnapshot>& snapshot, bool is_last);
  void tell_of_explained_jobs();
  void save_slow(const WindowSnapshot& snapshot, const std::vector<SeenJob>& jobs);
  std::vector<ThreadDoing> threads_before(const WindowSnapshot& snapshot, Time end);
  std::vector<std::string> where_threads_are(const WindowSnapshot& snapshot, const std::set<Pid>& pids,
                                             Time when);
  void look_for_hangs(const WindowSnapshot& snapshot);
  void look_for_dead_workers(const WindowSnapshot& snapshot, bool is_last);
  void look_for_the_range(const WindowSnapshot& snapshot);
  void answer_requests();
  // `partial` says what the trace lacks, beyond what the window knows of. `range` names its jobs.
  std::optional<std::filesystem::path> save(WindowSnapshot snapshot, Saves::Wanted wanted,
                                            const std::string& partial = "", std::string range = "");
  void write_metrics();
  [[nodiscard]] Tally::Health health() const { return {window_.records_lost(), jobs_.unexamined()}; }

  const WatchOptions& options_;
  const Foreground& program_;
  std::filesystem::path spool_folder_;
  SpoolControl& control_;
  const Window& window_;
  host::Sampler& sampler_;
  HostClock clock_;
  SpoolHead self_ = SpoolHead::here();
  JobMonitor jobs_;
  JobExplainer explainer_;
  SharedDelays shared_delays_;
  HangFinder hangs_;
  StoppedLoops stops_;
  DeadWorkerFinder dead_workers_;
  Saves saves_;
  Tally tally_;
  std::uint64_t last_problem_ = 0;  // the chunk that told of it
  JobNames announced_;
  std::uint64_t parked_ = 0;
  Time next_;  // of the examinations; Time::max() once the spool folder is gone
  std::optional<Time> warn_of_range_at_;
  Time start_up_end_;
  bool has_seen_cuda_ = false;
  bool metrics_failed_ = false;
  bool had_slow_job_ = false;           // in the last examination that was told of
  std::future<Examination> explained_;  // last, since its thread uses the others
};

}  // namespace gpuwait
