#include <algorithm>
#include <map>
#include <ranges>

#include "analysis/jobs/detect.hpp"
#include "analysis/process_index.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

using Ops = std::span<const Op* const>;

// Candidates are tried from the longest period down, and each costs a pass over the ops.
constexpr std::size_t most_candidates = 24;

// The ops of a CUDA graph share a launch, so an iteration cannot begin in the middle of them.
bool shares_launch(Ops ops, std::size_t at) { return at > 0 && ops[at]->launch == ops[at - 1]->launch; }

// The last sync, of the thread that launched op `at`, before the next launch or soon after the last op.
const Call* sync_after(const Analysis& analysis, Ops ops, std::size_t at) {
  const Time next = at + 1 < ops.size() ? ops[at + 1]->launch->start : ops[at]->ran.end + long_host_work;
  const Call* sync = nullptr;
  for (const Call* call : analysis.processes().calls_in(*ops[at], {ops[at]->launch->start, next})) {
    if (is_sync(call->kind) && (sync == nullptr || call->ran.end > sync->ran.end)) sync = call;
  }
  return sync;
}

// The ops, cut at each launch of one name.
struct Period {
  std::vector<std::size_t> cuts;  // the last is where the last iteration ends
  std::size_t usual = 0;          // the number of an iteration of median length
  std::size_t kernels = 0;        // that fit

  [[nodiscard]] std::size_t iterations() const { return cuts.size() - 1; }
  [[nodiscard]] std::size_t length(std::size_t number) const { return cuts[number + 1] - cuts[number]; }
};

// Compares ops with those of a usual iteration, in whatever order they come.
class Likeness {
 public:
  Likeness(const Trace& trace, Ops usual) : usual_(usual), left_(trace.names.size()) {}

  // The length of the longest beginning of `ops` that a usual iteration could hold, and the kernels that fit.
  std::pair<std::size_t, std::size_t> of(Ops ops) {
    for (const Op* op : usual_) left_[index_of(op->name)] = 0;
    for (const Op* op : usual_) ++left_[index_of(op->name)];
    std::size_t seen = 0;
    std::size_t beginning = 0;
    std::size_t kernels = 0;
    for (const Op* op : ops) {
      std::size_t& left = left_[index_of(op->name)];
      if (left > 0 && beginning == seen) ++beginning;
      if (left > 0 && runs_on_sms(*op)) ++kernels;
      left -= left > 0 ? 1 : 0;
      ++seen;
    }
    return {beginning, kernels};
  }

 private:
  Ops usual_;
  std::vector<std::size_t> left_;  // by NameId
};

std::size_t kernels_in(Ops ops) {
  return static_cast<std::size_t>(std::ranges::count_if(ops, [](const Op* op) { return runs_on_sms(*op); }));
}

// Whether the trace has the program's start, where it is a window otherwise.
bool shows_start(const Trace& trace) {
  return std::ranges::count(trace.calls, CallKind::module_load, &Call::kind) > 0;
}

std::optional<Period> cut_at(Ops ops, NameId anchor) {
  Period period;
  for (std::size_t at = 0; at < ops.size(); ++at) {
    if (ops[at]->name == anchor &&
        (period.cuts.empty() || ops[period.cuts.back()]->launch != ops[at]->launch))
      period.cuts.push_back(at);
  }
  if (period.cuts.size() < 3) return std::nullopt;
  std::vector<std::pair<std::size_t, std::size_t>> lengths;
  lengths.reserve(period.iterations());
  for (std::size_t number = 0; number < period.iterations(); ++number)
    lengths.emplace_back(period.length(number), number);
  const auto median = lengths.begin() + (std::ssize(lengths) - 1) / 2;
  std::ranges::nth_element(lengths, median);
  period.usual = median->second;
  period.cuts.push_back(ops.size());
  return period;
}

// It fits if 95% of the kernels are as in a usual iteration. Where the trace shows the program starting,
// those before and after the loop do not count, unless they are nearly all.
std::optional<Period> period_at(const Trace& trace, Ops ops, NameId anchor) {
  Period period = cut_at(ops, anchor).value_or(Period{});
  if (period.cuts.empty()) return std::nullopt;
  // A model's weights are uploaded by the same kind of copy as its batches.
  const auto has_kernels = [&](std::size_t number) {
    return kernels_in(ops.subspan(period.cuts[number], period.length(number))) > 0;
  };
  std::size_t uploads = 0;
  if (has_kernels(period.usual)) {
    while (!has_kernels(uploads)) ++uploads;
  }
  period.cuts.erase(period.cuts.begin(), period.cuts.begin() + static_cast<std::ptrdiff_t>(uploads));
  period.usual -= uploads;
  if (period.iterations() < 3) return std::nullopt;

  Likeness likeness(trace, ops.subspan(period.cuts[period.usual], period.length(period.usual)));
  std::size_t fitting = 0;
  for (std::size_t number = 0; number < period.iterations(); ++number)
    fitting += likeness.of(ops.subspan(period.cuts[number], period.length(number))).second;
  const std::size_t last = period.cuts[period.iterations() - 1];
  period.cuts.back() = last + likeness.of(ops.subspan(last)).first;
  period.kernels = fitting + likeness.of(ops.first(period.cuts.front())).second;
  const Ops loop = ops.first(period.cuts.back()).subspan(period.cuts.front());
  if (period.kernels * 20 < kernels_in(shows_start(trace) ? loop : ops) * 19 ||
      period.kernels * 5 < kernels_in(ops))
    return std::nullopt;
  return period;
}

// Whether most iterations wait for the GPU or exchange data with the host, which the layers of a pass do not.
bool meets_the_host(const Analysis& analysis, Ops ops, const Period& period) {
  std::size_t meeting = 0;
  for (std::size_t number = 0; number < period.iterations(); ++number) {
    for (std::size_t at = period.cuts[number]; at < period.cuts[number + 1]; ++at) {
      if (!exchanges_with_host(*ops[at]) && sync_after(analysis, ops, at) == nullptr) continue;
      ++meeting;
      break;
    }
  }
  return meeting * 5 >= period.iterations() * 4;
}

// The layers of one pass repeat too, between other kernels. So does a loop between its set-up and its result,
// but that has more iterations than a model has layers, or it is short and the trace shows the program
// starting.
bool may_be_layers(const Trace& trace, Ops ops, const Period& period) {
  constexpr std::size_t most_layers = 128;
  constexpr std::size_t least_ops_of_a_layer = 8;
  const std::size_t length = period.length(period.usual);
  if (kernels_in(ops.first(period.cuts.front())) == 0 || kernels_in(ops.subspan(period.cuts.back())) == 0)
    return false;

  return period.iterations() <= most_layers && !(shows_start(trace) && length < least_ops_of_a_layer);
}

// When the host was done with op `at`.
Time done_with(const Analysis& analysis, Ops ops, std::size_t at) {
  const Call* sync = sync_after(analysis, ops, at);
  return sync != nullptr ? sync->ran.end : ops[at]->launch->end;
}

// How many ops before the anchor an iteration begins. The loop's first and last iteration allow only some
// answers, unless the recording cut them off. Of those, it is at the host's longest pause.
std::size_t lead_of(const Trace& trace, Ops ops, const Period& period, bool is_cut) {
  const std::size_t length = period.length(period.usual);
  const Ops before = ops.first(period.cuts.front());
  const std::vector<const Op*> backwards(before.rbegin(), before.rend());
  std::size_t least = length - std::min(length, period.length(period.iterations() - 1));
  std::size_t most = std::min(
      length - 1, Likeness(trace, ops.subspan(period.cuts[period.usual], length)).of(backwards).first);
  if (is_cut || least > most) std::tie(least, most) = std::pair(0, length - 1);

  const auto pause_before = [&](std::size_t at) {
    return at == 0 || at >= ops.size() ? Nanos{} : ops[at]->launch->start - ops[at - 1]->launch->start;
  };
  std::vector<Nanos> pauses(most + 1 - least);
  for (std::size_t lead = least; lead <= most; ++lead) {
    Nanos& sum = pauses[lead - least];
    if (lead <= before.size()) sum += pause_before(before.size() - lead);
    for (std::size_t number = 0; number < period.iterations(); ++number) {
      if (period.length(number) == length || number + 1 == period.iterations())
        sum += pause_before(period.cuts[number] + length - lead);
    }
  }
  return least + static_cast<std::size_t>(std::ranges::max_element(pauses) - pauses.begin());
}

// One name for each number of launches, the rarest first.
std::vector<NameId> anchors_in(Ops ops) {
  std::map<NameId, std::size_t> counts;
  for (const Op* op : ops) ++counts[op->name];
  std::map<std::size_t, NameId> by_count;
  for (const Op* op : ops) {
    if (counts[op->name] >= 3) by_count.try_emplace(counts[op->name], op->name);
  }
  std::vector<NameId> anchors;
  for (const auto& [count, name] : by_count) {
    if (anchors.size() < most_candidates) anchors.push_back(name);
  }
  return anchors;
}

// The stretches of `ops` in which several iterations in a row are like the usual one, and meet the host.
std::vector<Ops> runs_at(const Analysis& analysis, Ops ops, NameId anchor) {
  constexpr std::size_t least_iterations = 4;
  const std::optional<Period> period = cut_at(ops, anchor);
  if (!period) return {};
  const Ops usual = ops.subspan(period->cuts[period->usual], period->length(period->usual));
  const std::size_t usual_kernels = kernels_in(usual);
  Likeness likeness(analysis.trace(), usual);
  const auto fits = [&](std::size_t number) {
    const Ops own = ops.subspan(period->cuts[number], period->length(number));
    // The trace may end in the middle of the last.
    const std::size_t wanted =
        std::max(kernels_in(own), number + 1 < period->iterations() ? usual_kernels : 0);
    return likeness.of(own).second * 20 >= wanted * 19;
  };
  std::vector<Ops> runs;
  for (std::size_t first = 0, number = 0; number <= period->iterations(); ++number) {
    if (number < period->iterations() && fits(number)) continue;
    const auto cuts = std::span(period->cuts).subspan(first, number - first + 1);
    if (cuts.size() > least_iterations && meets_the_host(analysis, ops, {{cuts.begin(), cuts.end()}}))
      runs.push_back(ops.first(cuts.back()).subspan(cuts.front()));
    first = number + 1;
  }
  return runs;
}

// `is_cut` says that `ops` may begin and end in the middle of an iteration.
std::vector<Iteration> iterations_of(const Analysis& analysis, Ops ops, bool is_cut) {
  std::optional<Period> chosen;
  for (const NameId anchor : anchors_in(ops)) {
    std::optional<Period> period = period_at(analysis.trace(), ops, anchor);
    if (!period) continue;
    // A shorter period replaces a longer one, such as that of logging, only if it meets the host too.
    if (chosen && period->kernels * 10 < chosen->kernels * 9) continue;
    const bool is_rival = chosen && period->kernels < 2 * chosen->kernels;
    if (meets_the_host(analysis, ops, *period) ||
        (!is_rival && !may_be_layers(analysis.trace(), ops, *period)))
      chosen = std::move(period);
  }
  if (!chosen) return {};

  const std::size_t lead = lead_of(analysis.trace(), ops, *chosen, is_cut);
  std::vector<Iteration> iterations;
  std::size_t first = chosen->cuts.front() - std::min(lead, chosen->cuts.front());
  Time start = ops[first]->launch->start;
  for (std::size_t number = 1; number <= chosen->iterations(); ++number) {
    std::size_t end = chosen->cuts[number];
    if (number < chosen->iterations()) {
      end -= std::min(lead, end);
    } else {
      end = std::min(end, chosen->cuts[number - 1] + chosen->length(chosen->usual) - lead);
    }
    while (end < ops.size() && shares_launch(ops, end)) ++end;
    if (end <= first) continue;
    const Time done = std::max(start, done_with(analysis, ops, end - 1));
    const Ops own = ops.subspan(first, end - first);
    iterations.push_back({{start, done}, {own.begin(), own.end()}});
    std::tie(first, start) = std::pair(end, done);
  }
  return iterations;
}

}  // namespace

std::vector<Iteration> find_iterations(const Analysis& analysis, Ops ops) {
  return iterations_of(analysis, ops, false);
}

std::vector<Iteration> find_main_loop(const Analysis& analysis, Ops ops) {
  std::vector<Ops> runs;
  std::vector<Ops> of_any_loop;
  std::size_t most = 0;
  for (const NameId anchor : anchors_in(ops)) {
    std::vector<Ops> own = runs_at(analysis, ops, anchor);
    std::size_t kernels = 0;
    for (const Ops run : own) kernels += kernels_in(run);
    of_any_loop.insert(of_any_loop.end(), own.begin(), own.end());
    if (kernels * 9 > most * 10) std::tie(runs, most) = std::pair(std::move(own), kernels);
  }
  // A loop that is interrupted more often is only a part of a larger step.
  constexpr Nanos shortest_mean_run = std::chrono::milliseconds(100);
  Nanos time{};
  for (const Ops run : runs) time += run.back()->ran.end - run.front()->ran.start;
  if (most * 2 <= kernels_in(ops) || time < shortest_mean_run * std::ssize(runs)) return {};
  // A short trace may show too few steps, and what lies between their micro-batches is no loop.
  constexpr Nanos shortest_trace = std::chrono::seconds(4);
  const auto lies_between = [&](Ops other) {
    const auto middle = other.begin() + (std::ssize(other) / 2);
    return std::ranges::none_of(runs, [&](Ops run) { return run.begin() <= middle && middle < run.end(); });
  };
  if (ops.back()->ran.end - ops.front()->ran.start < shortest_trace &&
      std::ranges::none_of(of_any_loop, lies_between))
    return {};
  std::vector<Iteration> iterations;
  for (const Ops run : runs) {
    std::vector<Iteration> own = iterations_of(analysis, run, true);
    if (!own.empty() && run.back() != ops.back()) own.pop_back();
    std::ranges::move(own | std::views::drop(1), std::back_inserter(iterations));
  }
  return iterations;
}

}  // namespace gpuwait
