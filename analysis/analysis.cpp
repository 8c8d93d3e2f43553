#include "analysis/analysis.hpp"

#include <map>
#include <optional>
#include <tuple>

#include "analysis/device/estimated_slices.hpp"
#include "analysis/device/throttling.hpp"
#include "analysis/graph/build.hpp"
#include "analysis/jobs/range_jobs.hpp"
#include "analysis/metrics/summary.hpp"
#include "analysis/path/bottlenecks.hpp"
#include "analysis/ranks/collectives.hpp"
#include "analysis/replay/forecasts.hpp"
#include "analysis/waits/diagnosis.hpp"
#include "analysis/waits/waits.hpp"

namespace gpuwait {

struct Analysis::Parts {
  std::optional<TraceIndex> index;
  std::optional<ProcessIndex> processes;
  std::optional<Collectives> collectives;
  std::optional<Graph> graph;
  std::map<std::string, RangeJobs> range_jobs;
  std::optional<ThreadGroups> thread_groups;
  std::optional<HostSpans> host_spans;
  std::optional<Throttling> throttling;
  std::map<const DeviceWork*, GpuActivities> activities;
  std::optional<JobSets> jobs;
  std::optional<std::vector<PathProfile>> paths;
  std::optional<Forecasts> forecasts;
  std::optional<Waits> waits;
  std::optional<Diagnosis> diagnosis;
  std::optional<Outline> outline;
  std::optional<Summary> summary;
};

Analysis::Analysis(Trace trace, std::vector<std::string> ranges, Detect detect)
    : trace_(std::move(trace)),
      ranges_(std::move(ranges)),
      detects_jobs_(trace_.trials.empty() && (ranges_.empty() || detect == Detect::always)),
      parts_(std::make_unique<Parts>()) {}

Analysis::~Analysis() = default;

const TraceIndex& Analysis::index() const {
  if (!parts_->index) {
    TraceIndex& index = parts_->index.emplace(trace_);
    index.adopt(estimate_time_slices(index));
  }
  return *parts_->index;
}

const ProcessIndex& Analysis::processes() const {
  return parts_->processes ? *parts_->processes : parts_->processes.emplace(index());
}

const Collectives& Analysis::collectives() const {
  return parts_->collectives ? *parts_->collectives : parts_->collectives.emplace(trace_);
}

const Graph& Analysis::graph() const {
  if (!parts_->graph) {
    Graph& graph = parts_->graph.emplace(trace_);
    add_host_edges(graph, processes(), add_gpu_edges(graph, index()));
    add_collective_edges(graph, collectives());
  }
  return *parts_->graph;
}

const ThreadGroups& Analysis::thread_groups() const {
  return parts_->thread_groups ? *parts_->thread_groups : parts_->thread_groups.emplace(graph());
}

const HostSpans& Analysis::host_spans() const {
  return parts_->host_spans ? *parts_->host_spans : parts_->host_spans.emplace(trace_);
}

const Throttling& Analysis::throttling() const {
  return parts_->throttling ? *parts_->throttling : parts_->throttling.emplace(index());
}

const GpuActivities& Analysis::activities_of(const DeviceWork& work) const {
  return parts_->activities.try_emplace(&work, trace_, work.ops, work.migrations).first->second;
}

const JobSets& Analysis::jobs() const { return parts_->jobs ? *parts_->jobs : parts_->jobs.emplace(*this); }

const std::vector<PathProfile>& Analysis::paths() const {
  if (!parts_->paths) {
    std::ignore = waits();  // first, so that the memory which finding them takes is free again for the jobs
    parts_->paths.emplace();
    for (const JobSet& set : jobs()) parts_->paths->push_back(profile_paths(*this, set));
  }
  return *parts_->paths;
}

Forecasts& Analysis::forecasts() const {
  return parts_->forecasts ? *parts_->forecasts : parts_->forecasts.emplace(*this);
}

const RangeJobs& Analysis::jobs_of(const std::string& range) const {
  const auto [found, is_new] = parts_->range_jobs.try_emplace(range);
  if (is_new) found->second = jobs_of_ranges(trace_, ranges_named(trace_, range), thread_groups());
  return found->second;
}

const Waits& Analysis::waits() const { return parts_->waits ? *parts_->waits : parts_->waits.emplace(*this); }

const Diagnosis& Analysis::diagnosis() const {
  if (!parts_->diagnosis)
    parts_->diagnosis = diagnose(index(), waits(), [](const Op&) { return true; }, default_top);
  return *parts_->diagnosis;
}

const Outline& Analysis::outline() const {
  return parts_->outline ? *parts_->outline : parts_->outline.emplace(outline_of(*this));
}

const Summary& Analysis::summary() const {
  return parts_->summary ? *parts_->summary : parts_->summary.emplace(summarize(*this));
}

}  // namespace gpuwait
