#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "collectors/spool/spool.hpp"
#include "trace/trace.hpp"

namespace gpuwait::host {

class ProcessSampler;

// Each process's samples, as a trace that has nothing else, by its pid. A pid has one for each program that
// it ran.
using SampledProcesses = std::multimap<std::int64_t, Trace>;

// A thread of the recorder that samples the threads which recorded processes announce, while the window is
// open.
class Sampler {
 public:
  // The control, which lies in `folder`, must outlive it.
  Sampler(const std::filesystem::path& folder, SpoolControl& control, bool with_stacks);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  // Ends the sampling.
  SampledProcesses finish();

  // For a watcher, while the sampling goes on. The sampler's own thread does the work, so that a caller of
  // low priority never holds it up.
  SampledProcesses copy(Interval within, bool with_native_stacks);
  // From now on it keeps only the samples in these stretches.
  void keep_only(std::vector<Interval> stretches);

 private:
  void run(const std::stop_token& stop);
  void admit(ThreadList::Entry entry);
  [[nodiscard]] bool is_recorded(pid_t pid) const;
  void look(std::vector<ThreadList::Entry>& announced);
  void drop_samples(std::span<const Interval> kept);
  void post(std::function<void()> errand);

  std::string control_file_;  // the end of its path
  SpoolControl* control_;
  HostClock clock_;
  bool with_stacks_;
  std::vector<std::pair<pid_t, std::unique_ptr<ProcessSampler>>> all_;
  std::map<pid_t, ProcessSampler*> running_;
  std::vector<pid_t> unseen_;
  std::string failure_;
  std::mutex mutex_;
  std::vector<std::function<void()>> errands_;
  std::jthread thread_;
};

}  // namespace gpuwait::host
