#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace gpuwait {

class Collectives;
class GpuActivities;
class Forecasts;
class Graph;
class HostSpans;
class JobSets;
class ProcessIndex;
class ThreadGroups;
class Throttling;
class TraceIndex;
class Waits;
struct Diagnosis;
struct DeviceWork;
struct Outline;
struct PathProfile;
struct RangeJobs;
struct Summary;

// A trace and all that is derived from it. Each part is worked out once, when it is first asked for, and
// points into the trace, which never changes. Only trace() may be used from a second thread.
class Analysis {
 public:
  enum class Detect : bool { without_ranges, always };

  // Each opening of one of `ranges` is taken as a job. `detect` says when it looks for a program's jobs
  // itself.
  explicit Analysis(Trace trace, std::vector<std::string> ranges = {},
                    Detect detect = Detect::without_ranges);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;
  ~Analysis();

  [[nodiscard]] const Trace& trace() const { return trace_; }
  [[nodiscard]] std::span<const std::string> ranges() const { return ranges_; }
  [[nodiscard]] bool detects_jobs() const { return detects_jobs_; }

  // It includes the estimates of when time-sliced kernels were off the GPU.
  [[nodiscard]] const TraceIndex& index() const;
  [[nodiscard]] const ProcessIndex& processes() const;
  [[nodiscard]] const Collectives& collectives() const;
  [[nodiscard]] const Graph& graph() const;
  [[nodiscard]] const ThreadGroups& thread_groups() const;
  [[nodiscard]] const HostSpans& host_spans() const;
  [[nodiscard]] const Throttling& throttling() const;
  [[nodiscard]] const GpuActivities& activities_of(const DeviceWork& work) const;
  [[nodiscard]] const RangeJobs& jobs_of(const std::string& range) const;
  [[nodiscard]] const JobSets& jobs() const;
  // One for each job set.
  [[nodiscard]] const std::vector<PathProfile>& paths() const;
  // What the remedies for those paths' bottlenecks are predicted to do.
  [[nodiscard]] Forecasts& forecasts() const;
  [[nodiscard]] const Waits& waits() const;
  // The ranking of every op's waits.
  [[nodiscard]] const Diagnosis& diagnosis() const;
  [[nodiscard]] const Outline& outline() const;
  [[nodiscard]] const Summary& summary() const;

 private:
  struct Parts;

  const Trace trace_;
  std::vector<std::string> ranges_;
  bool detects_jobs_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace gpuwait
