#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/jobs/thread_groups.hpp"

namespace gpuwait {

// What the timeline calls processes, streams, threads and GPUs. Two that are in use at once never have the
// same name. Those that a sweep makes anew for each trial do, and so share a row.
class RowNames {
 public:
  explicit RowNames(const Analysis& analysis);

  // Rows are sorted by `order`, which is equal for equal names.
  struct Name {
    std::size_t order = 0;
    std::string text;
  };

  [[nodiscard]] const Name& of(ProcessId process) const { return processes_[index_of(process)]; }
  [[nodiscard]] const Name& of(StreamId stream) const { return streams_[index_of(stream)]; }
  [[nodiscard]] const Name& of(DeviceId device) const { return devices_[index_of(device)]; }
  [[nodiscard]] Name of(ThreadKey thread) const;

 private:
  bool has_trials_;
  std::vector<Name> processes_;
  std::vector<Name> streams_;
  std::vector<Name> devices_;
  std::map<ThreadKey, std::string> task_threads_;
};

}  // namespace gpuwait
