#include "analysis/waits/waits.hpp"

#include <array>

#include "analysis/jobs/range_jobs.hpp"
#include "analysis/tolerances.hpp"
#include "analysis/waits/phases.hpp"

namespace gpuwait {
namespace {

// A wait is split only among its blocker's longest waits, so that a chain of any length adds a bounded number
// of rows.
constexpr int least_share_of_wait = 8;

Nanos time_at_head(const Op& op, const Wait& wait, const Graph& graph) {
  if (wait.cause == Cause::stream_order) return {};
  if (wait.phase != Phase::queued) return wait.when.length();
  Time from = wait.when.start;
  for (const EdgeKind kind : {EdgeKind::stream_order, EdgeKind::graph_edge}) {
    if (const Op* before = graph.last_before(op, kind)) from = std::max(from, before->ran.end);
  }
  return std::max(wait.when.end - from, Nanos{});
}

}  // namespace

std::string_view name_of(Phase phase) {
  return std::to_array<std::string_view>({"before_launch", "queued", "running"}).at(index_of(phase));
}

std::string_view name_of(Confidence confidence) {
  return confidence == Confidence::observed ? "observed" : "inferred";
}

Waits::Waits(const Analysis& analysis)
    : trace_(&analysis.trace()),
      ranges_(analysis.ranges().empty() ? 0 : trace_->ops.size()),
      store_(*trace_) {
  for (const std::string& name : analysis.ranges()) {
    for (const RangeJob& job : analysis.jobs_of(name).jobs) {
      if (!job.whole) continue;
      for (const Op* op : job.ops) ranges_[index_of(trace_->ops.id_of(*op))] = job.range;
    }
  }
  Timeline timeline(analysis);
  std::vector<Wait> own;
  // In this order a blocker's own waits are known by the time that it is blamed.
  for (const Op* op : analysis.index().by_start()) {
    std::optional<Time> release;
    if (const Range* range = range_of(*op)) release = range->open.start;
    if (op->job) release = trace_->jobs[*op->job].release;

    own.clear();
    const Ledger before_launch = explain_before_launch(*op, release, timeline);
    for (const Hold& hold : before_launch.holds()) split_by_root(hold, Phase::before_launch, own);
    const Ledger queued = explain_queued(*op, timeline);
    for (const Hold& hold : queued.holds()) split_by_root(hold, Phase::queued, own);
    const Ledger running = explain_running(*op, timeline);
    for (const Hold& hold : running.holds()) split_by_root(hold, Phase::running, own);
    for (Wait& wait : own) wait.at_head = time_at_head(*op, wait, timeline.graph());
    store_.put(*op, own);
  }
}

void Waits::split_by_root(const Hold& hold, Phase phase, std::vector<Wait>& pieces) const {
  Wait rest{hold, phase, hold.cause, hold.blocker};
  const auto cut = [&](Time at) {
    pieces.push_back(rest);
    pieces.back().when.end = rest.when.start = at;
  };
  for (const Wait& theirs : hold.blocker == nullptr ? std::vector<Wait>() : of(*hold.blocker)) {
    const Interval both{std::max(theirs.when.start, hold.when.start),
                        std::min(theirs.when.end, hold.when.end)};
    // Earlier work of the same stream is no further cause of a wait for that stream.
    const bool same_queue = theirs.root == Cause::stream_order && hold.cause == Cause::stream_order;
    if (theirs.phase == Phase::before_launch || theirs.root == Cause::launch || same_queue) continue;
    if (both.length() <= jitter || both.length() < hold.when.length() / least_share_of_wait) continue;
    if (both.start - rest.when.start > ordinary_start) cut(both.start);
    cut(hold.when.end - both.end > jitter ? both.end : hold.when.end);
    pieces.back().root = theirs.root;
    pieces.back().root_blocker = theirs.root_blocker;
    if (rest.when.length() == Nanos{}) break;
  }
  if (rest.when.length() > Nanos{}) pieces.push_back(rest);
}

}  // namespace gpuwait
