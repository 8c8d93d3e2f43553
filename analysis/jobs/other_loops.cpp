#include "analysis/jobs/other_loops.hpp"

#include <algorithm>

#include "analysis/host/host_spans.hpp"
#include "analysis/trace_index.hpp"

namespace gpuwait {

// A loader can launch kernels of its own. Samples mark it only in pieces then, and never see the thread
// outside it.
bool OtherLoops::works_on_a_batch(ThreadKey thread, Interval when) {
  const HostSpans& spans = analysis_.host_spans();
  if (spans.is_sampled(thread) && !spans.is_seen_outside_input(thread, when)) return false;
  const auto [launches, is_new] = kernel_launches_.try_emplace(thread);
  std::vector<Time>& times = launches->second;
  if (is_new) {
    const Trace& trace = analysis_.trace();
    for (const Op& op : trace.ops) {
      if (op.launch && runs_on_sms(op) && thread_of(trace, op) == thread) times.push_back(op.launch->start);
    }
    std::ranges::sort(times);
  }
  const auto first = std::ranges::lower_bound(times, when.start);
  return first != times.end() && *first < when.end;
}

Time OtherLoops::end_in(ThreadKey thread, Interval between) {
  // One job can take batches from two loaders, and prepare each on the GPU.
  constexpr std::size_t least_batches = 3;
  std::vector<Interval> after_waits;
  for (const Mark& mark : analysis_.host_spans().marks_in(thread, between)) {
    if (mark.reason != Reason::input) continue;
    if (!after_waits.empty()) after_waits.back().end = mark.when.start;
    after_waits.push_back({std::min(mark.when.end, between.end), between.end});
  }
  if (after_waits.size() < least_batches) return between.start;
  std::erase_if(after_waits, [&](Interval when) { return !works_on_a_batch(thread, when); });
  return after_waits.size() < least_batches ? between.start : after_waits.back().end;
}

}  // namespace gpuwait
