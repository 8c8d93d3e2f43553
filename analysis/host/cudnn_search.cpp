#include "analysis/host/cudnn_search.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "analysis/frameworks.hpp"

namespace gpuwait {
namespace {

// A program that times one or two convolutions of its own is not searching.
constexpr std::size_t least_candidates = 3;

using Launches = std::span<const Op* const>;

struct Timed {
  Launches kernels;
  Time end;
};

std::set<NameId> names_of(Launches kernels) {
  std::set<NameId> names;
  for (const Op* op : kernels) names.insert(op->name);
  return names;
}

// Two records, and then a wait for an event.
std::vector<Timed> timed_runs(std::span<const Call* const> calls, Launches kernels) {
  const auto first_after = [&](const Call* call) {
    return std::ranges::partition_point(kernels,
                                        [&](const Op* op) { return op->launch->start < call->ran.start; });
  };
  std::vector<Timed> runs;
  for (std::size_t i = 2; i < calls.size(); ++i) {
    if (calls[i]->kind == CallKind::event_sync && calls[i - 1]->kind == CallKind::event_record &&
        calls[i - 2]->kind == CallKind::event_record && first_after(calls[i - 2]) != first_after(calls[i]))
      runs.push_back({{first_after(calls[i - 2]), first_after(calls[i])}, calls[i]->ran.end});
  }
  return runs;
}

void add_searches(std::vector<CudnnSearch>& searches, const Trace& trace, ThreadKey thread,
                  const std::vector<Timed>& runs, Launches kernels) {
  // Between two trials lies only the second one's warm-up.
  const auto are_apart = [](const Timed& before, const Timed& run) {
    return !std::ranges::includes(names_of(run.kernels),
                                  names_of({before.kernels.end(), run.kernels.begin()}));
  };
  for (auto first = runs.begin(); first != runs.end();) {
    const auto last = std::min(std::adjacent_find(first, runs.end(), are_apart), runs.end() - 1);
    std::set<std::set<NameId>> candidates;
    for (const Timed& run : std::span(first, last + 1)) {
      if (std::ranges::any_of(run.kernels,
                              [&](const Op* op) { return is_cudnn_kernel(trace.names[op->name]); }))
        candidates.insert(names_of(run.kernels));
    }
    auto begin = first->kernels.begin();
    if (const auto count = std::ssize(first->kernels);
        begin - kernels.begin() >= count && names_of({begin - count, begin}) == names_of(first->kernels))
      begin -= count;
    const Time start = (*begin)->launch->start;
    if (candidates.size() >= least_candidates)
      searches.push_back(
          {thread, {start, last->end}, begin == kernels.begin() ? Time{} : begin[-1]->launch->end});
    first = last + 1;
  }
}

}  // namespace

std::vector<CudnnSearch> find_cudnn_searches(const Trace& trace) {
  if (std::ranges::none_of(trace.names, is_cudnn_kernel)) return {};
  std::map<ThreadKey, std::vector<const Call*>> calls;
  for (const Call& call : trace.calls) {
    if (call.kind == CallKind::event_record || is_sync(call.kind))
      calls[{call.process, call.thread}].push_back(&call);
  }
  std::erase_if(calls, [](const auto& each) {
    return std::ranges::count(each.second, CallKind::event_sync, &Call::kind) == 0;
  });
  std::map<ThreadKey, std::vector<const Op*>> kernels;
  for (const Op& op : trace.ops) {
    if (op.kind == OpKind::kernel && op.launch && calls.contains(thread_of(trace, op)))
      kernels[thread_of(trace, op)].push_back(&op);
  }
  std::vector<CudnnSearch> searches;
  for (auto& [thread, launched] : kernels) {
    std::ranges::stable_sort(launched, {}, [](const Op* op) { return op->launch->start; });
    std::ranges::stable_sort(calls[thread], {}, &Call::ran);
    add_searches(searches, trace, thread, timed_runs(calls[thread], launched), launched);
  }
  return searches;
}

}  // namespace gpuwait
