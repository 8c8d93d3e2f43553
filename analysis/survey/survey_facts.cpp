#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/metrics/measures.hpp"
#include "analysis/survey/survey.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// An experiment that ran to its end.
struct Experiment {
  const Trace& trace;
  const Summary& summary;
  const TraceIndex& index;

  // The ops of a task's jobs at a point, job by job.
  [[nodiscard]] std::vector<std::span<const Op* const>> jobs(PointId point) const {
    std::vector<std::span<const Op* const>> all;
    const TaskId task = index.tasks_of(trial_at(trace, point).value()).front();
    for (const JobId job : index.jobs_of(task)) {
      if (trace.jobs[job].whole) all.push_back(index.ops_of(job));
    }
    return all;
  }
  [[nodiscard]] Fact time_figure(const char* name, const char* what) const {
    const auto found = summary.figures.find(name);
    if (found == summary.figures.end())
      return {.name = name, .unit = FactUnit::nanoseconds, .evidence = "It did not occur."};
    return {name, found->second.estimate.value, FactUnit::nanoseconds,
            fmt::format("{}, over {} samples.", what, format_count(found->second.samples))};
  }
};

double as_number(Nanos time) { return static_cast<double>(time.count()); }

std::vector<Fact> basics(const Experiment& run) {
  const ClockQuality& clock = run.trace.devices[{}].clock.value();
  const int highest = run.trace.streams[{}].priority.value();
  return {{"timer_tick", as_number(clock.tick), FactUnit::nanoseconds,
           "The least step between two readings of the GPU's timer."},
          {"clock_error", as_number(clock.error), FactUnit::nanoseconds,
           "The widest bound on its match to the host's clock."},
          run.time_figure("launch_latency_p50", "From launch call to first instruction on an idle GPU"),
          run.time_figure("launch_latency_p99", "The same at p99"),
          {"priority_levels", 1 - highest, FactUnit::levels,
           fmt::format("The driver grants 0 (low) to {} (high).", highest)}};
}

std::vector<Fact> slices(const Experiment& run) {
  return {run.time_figure("slice_length", "The median turn of two busy processes"),
          run.time_figure("switch_cost", "The median dead time between their turns")};
}

// The most kernels that ran at one moment in any round.
int most_at_once(const Experiment& run, PointId point) {
  int most = 0;
  for (const auto ops : run.jobs(point)) {
    std::vector<std::pair<Time, int>> changes;
    for (const Op* op : ops) changes.insert(changes.end(), {{op->ran.start, 1}, {op->ran.end, -1}});
    std::ranges::sort(changes);
    for (int running = 0; const auto& change : changes) most = std::max(most, running += change.second);
  }
  return most;
}

std::vector<Fact> resident_kernels(const Experiment& run) {
  const int most = most_at_once(run, {});
  const auto jobs = run.jobs({});
  const auto launched = static_cast<int>(jobs.empty() ? 0 : jobs.front().size());
  if (most == launched) {
    return {
        {.name = "resident_kernels",
         .unit = FactUnit::kernels,
         .evidence = fmt::format("All {} small kernels ran at once, so the limit was not reached.", most)}};
  }
  return {{"resident_kernels", most, FactUnit::kernels,
           fmt::format("The most that ran at once, of {} small kernels on a stream each.", launched)}};
}

std::vector<Fact> channels(const Experiment& run) {
  std::set<std::uint32_t> used;
  std::set<StreamId> streams;
  for (const auto ops : run.jobs({})) {
    for (const Op* op : ops) {
      streams.insert(op->stream);
      if (op->channel) used.insert(*op->channel);
    }
  }
  return {
      {"channels", used.empty() ? std::nullopt : std::optional<double>(used.size()), FactUnit::channels,
       fmt::format(
           "The hardware queues that CUPTI names for {} backlogged streams, of which at most {} ran at once.",
           streams.size(), most_at_once(run, {}))}};
}

std::vector<std::uint32_t> sms_of(std::span<const Block> blocks) {
  std::vector<std::uint32_t> sms;
  for (const Block& block : blocks) sms.push_back(block.sm);
  return sms;
}

std::size_t distinct(const std::vector<std::uint32_t>& sms) {
  return std::set(sms.begin(), sms.end()).size();
}

std::vector<Fact> placement(const Experiment& run) {
  const std::vector<OpBlocks>& launches = run.trace.blocks;
  if (launches.empty()) return {{.name = "block_placement", .evidence = "No block records were kept."}};
  std::set<std::vector<std::uint32_t>> orders;
  std::size_t spread = SIZE_MAX;
  for (const OpBlocks& launch : launches) {
    spread = std::min(spread, distinct(*orders.insert(sms_of(launch.blocks)).first));
  }
  const std::vector<std::uint32_t> order = sms_of(launches.back().blocks);
  const char* kind =
      spread == order.size() ? "Breadth first" : "Some SMs get several blocks while others get none";
  return {{"block_placement", spread, FactUnit::sms,
           fmt::format("{}: {} small blocks on an idle GPU went to {} SMs, in {} over {} launches. "
                       "The SM of each block in the last: {}.",
                       kind, order.size(), spread,
                       orders.size() == 1 ? "one order" : fmt::format("{} different orders", orders.size()),
                       launches.size(), fmt::join(order, " "))}};
}

// At each point a resident kernel leaves room on every SM, and a "visitor" kernel of one block is launched
// later.
std::vector<Fact> carveout(const Experiment& run) {
  const DeviceLimits& limits = run.trace.devices[{}].limits.value();
  std::map<std::uint32_t, int> split_by_threads;
  int tried = 0;
  int joined = 0;
  int as_predicted = 0;
  for (const Point& point : run.trace.points) {
    const auto jobs = run.jobs(run.trace.points.id_of(point));
    if (jobs.empty()) continue;
    const auto beside = [](const auto& ops) {
      return ops.back()->ran.end < ops.front()->ran.end - ops.front()->ran.length() / 4;
    };
    const bool joins = 2 * std::ranges::count_if(jobs, beside) > std::ssize(jobs);
    const Shape& resident = run.trace.shapes[jobs.front().front()->shape.value()];
    const Shape& visitor = run.trace.shapes[jobs.front().back()->shape.value()];
    if (!resident.carveout || !visitor.carveout) continue;
    split_by_threads[resident.block[0]] = *resident.carveout;
    split_by_threads[visitor.block[0]] = *visitor.carveout;
    const int full =
        std::min(limits.blocks_per_sm, limits.threads_per_sm / static_cast<int>(visitor.block[0]));
    ++tried;
    joined += joins ? 1 : 0;
    as_predicted += joins == (full * limits.shared_reserved_per_block <= *resident.carveout) ? 1 : 0;
  }
  if (tried == 0) return {{.name = "carveout_rule", .evidence = "CUPTI did not report the kernels."}};
  std::vector<std::string> splits;
  splits.reserve(split_by_threads.size());
  for (const auto& [threads, bytes] : split_by_threads)
    splits.push_back(fmt::format("{}: {}", threads, format_bytes(bytes)));
  return {
      {"carveout_rule", as_predicted, FactUnit::pairs,
       fmt::format(
           "\"A kernel joins a busy SM only if the SM's present shared-memory split could hold that kernel "
           "at full occupancy, at {} a block\" predicted {} of {} pairs of block sizes; {} joined and {} "
           "waited. The driver's split by threads in a block: {}.",
           format_bytes(limits.shared_reserved_per_block), as_predicted, tried, joined, tried - joined,
           fmt::join(splits, ", "))}};
}

std::vector<Fact> smallest_partition(const Experiment& run) {
  std::size_t most = 0;
  for (const OpBlocks& launch : run.trace.blocks) most = std::max(most, distinct(sms_of(launch.blocks)));
  return {{"smallest_partition", most == 0 ? std::nullopt : std::optional<double>(most), FactUnit::sms,
           "The SMs on which blocks ran, in a green context that asked for one."}};
}

// How the facts are read from the trace of the scenario that has this `name` key.
struct Reader {
  std::string_view experiment;
  std::vector<Fact> (*read)(const Experiment&);
  std::vector<const char*> facts;
  bool cupti = false;
};

const Reader* reader_for(std::string_view experiment) {
  static const std::vector<Reader> readers{
      {"basics",
       basics,
       {"timer_tick", "clock_error", "launch_latency_p50", "launch_latency_p99", "priority_levels"}},
      {"slices", slices, {"slice_length", "switch_cost"}},
      {"queues", channels, {"channels"}, true},
      {"resident-kernels", resident_kernels, {"resident_kernels"}},
      {"placement", placement, {"block_placement"}},
      {"carveout", carveout, {"carveout_rule"}, true},
      {"partition", smallest_partition, {"smallest_partition"}}};
  const auto found = std::ranges::find(readers, experiment, &Reader::experiment);
  return found == readers.end() ? nullptr : &*found;
}

}  // namespace

bool facts_need_cupti(std::string_view experiment) {
  const Reader* reader = reader_for(experiment);
  return reader != nullptr && reader->cupti;
}

std::vector<Fact> facts_of(const Analysis& analysis) {
  const Trace& trace = analysis.trace();
  const Summary& summary = analysis.summary();
  const Reader* reader = reader_for(trace.provenance.scenario.value().name);
  if (reader == nullptr) return {};
  const std::optional<std::string> flaw = flaw_of(trace, summary);
  if (!flaw) return reader->read({trace, summary, analysis.index()});
  std::vector<Fact> unknown;
  unknown.reserve(reader->facts.size());
  for (const char* name : reader->facts) unknown.push_back({.name = name, .evidence = *flaw});
  return unknown;
}

}  // namespace gpuwait
