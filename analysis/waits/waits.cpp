#include "analysis/waits/waits.hpp"

#include <array>

#include "analysis/waits/phases.hpp"
#include "analysis/waits/tolerances.hpp"
#include "trace/range_jobs.hpp"

namespace gpuwait {
namespace {

// A wait is split only among its blocker's longest waits, so that a chain of any length adds a bounded number
// of rows.
constexpr int least_share = 8;

}  // namespace

std::string_view name_of(Phase phase) {
  return std::to_array<std::string_view>({"before_launch", "queued", "running"}).at(index_of(phase));
}

std::string_view name_of(Confidence confidence) {
  return confidence == Confidence::observed ? "observed" : "inferred";
}

Waits::Waits(const TraceIndex& index, std::span<const std::string> ranges)
    : trace_(&index.trace()), entries_(trace_->ops.size()) {
  for (const std::string& name : ranges) {
    for (const RangeJob& job : jobs_of_range(*trace_, name).jobs) {
      if (!job.whole) continue;
      for (const Op* op : job.ops) entries_[index_of(trace_->ops.id_of(*op))].range = job.range;
    }
  }
  Timeline timeline(index);
  // In this order a blocker's own waits are known by the time that it is blamed.
  for (const Op* op : index.by_start()) {
    Entry& own = entries_[index_of(trace_->ops.id_of(*op))];
    std::optional<Time> release;
    if (own.range != nullptr) release = own.range->open.start;
    if (op->job) release = trace_->jobs[*op->job].release;
    for (const Op* before : {timeline.links(*op).in_stream, timeline.links(*op).in_graph}) {
      if (before != nullptr) own.head = std::max(own.head, before->ran.end);
    }

    own.first = waits_.size();
    for (const auto& [phase, ledger] :
         {std::pair{Phase::before_launch, explain_before_launch(*op, release, timeline)},
          {Phase::queued, explain_queued(*op, timeline)}}) {
      for (const Hold& hold : ledger.holds()) add(hold, phase);
    }
    for (const Hold& hold : explain_running(*op, timeline)) add(hold, Phase::running);
    own.count = waits_.size() - own.first;
  }
}

void Waits::add(const Hold& hold, Phase phase) {
  std::vector<Wait> pieces;
  Wait rest{hold, phase, hold.cause, hold.blocker};
  const auto cut = [&](Time at) {
    pieces.push_back(rest);
    pieces.back().when.end = rest.when.start = at;
  };
  for (const Wait& theirs : hold.blocker == nullptr ? std::span<const Wait>() : of(*hold.blocker)) {
    const Interval both{std::max(theirs.when.start, hold.when.start),
                        std::min(theirs.when.end, hold.when.end)};
    // Earlier work of the same stream is no further cause of a wait for that stream.
    const bool same_queue = theirs.root == Cause::stream_order && hold.cause == Cause::stream_order;
    if (theirs.phase == Phase::before_launch || theirs.root == Cause::launch || same_queue) continue;
    if (both.length() <= jitter || both.length() < hold.when.length() / least_share) continue;
    if (both.start - rest.when.start > prompt) cut(both.start);
    cut(hold.when.end - both.end > jitter ? both.end : hold.when.end);
    pieces.back().root = theirs.root;
    pieces.back().root_blocker = theirs.root_blocker;
    if (rest.when.length() == Nanos{}) break;
  }
  if (rest.when.length() > Nanos{}) pieces.push_back(rest);
  waits_.insert(waits_.end(), pieces.begin(), pieces.end());
}

std::span<const Wait> Waits::of(const Op& op) const {
  return std::span(waits_).subspan(entry(op).first, entry(op).count);
}

Nanos Waits::at_head(const Op& op, const Wait& wait) const {
  if (wait.cause == Cause::stream_order) return {};
  if (wait.phase != Phase::queued) return wait.when.length();
  return std::max(wait.when.end - std::max(wait.when.start, entry(op).head), Nanos{});
}

}  // namespace gpuwait
