#include "analysis/path/pauses.hpp"

#include <algorithm>
#include <map>

#include "analysis/host/host_spans.hpp"
#include "analysis/tolerances.hpp"
#include "analysis/trace_index.hpp"

namespace gpuwait {
namespace {

constexpr Nanos longest_unsampled = std::chrono::milliseconds(100);

// A thread's time outside CUDA, by reason and line.
class Pauses {
 public:
  explicit Pauses(const HostSpans& spans) : spans_(spans) {}

  void add(ThreadKey thread, Interval whole, std::optional<Reason> left_out) {
    for (const Interval part : spans_.outside_long_calls(thread, whole))
      add_outside_cuda(thread, part, left_out);
  }

  [[nodiscard]] std::optional<Pause> largest(Nanos least) const {
    const auto found =
        std::ranges::max_element(pauses_, {}, [](const auto& each) { return each.second.time; });
    return found == pauses_.end() || found->second.time < least ? std::nullopt : std::optional(found->second);
  }

 private:
  void add_outside_cuda(ThreadKey thread, Interval whole, std::optional<Reason> left_out) {
    Time now = whole.start;
    const auto add_until = [&](Time end, Reason reason) {
      const Interval when{std::exchange(now, end), end};
      if (when.length() < ordinary_call || reason == left_out) return;
      // A window that watch saved has no samples from the middle of a long pause.
      if (when.length() > longest_unsampled && spans_.samples_in(thread, when).empty() &&
          reason == Reason::host_code)
        return;
      const Place place = spans_.place_of(thread, when, reason, {});
      pauses_.try_emplace({reason, place.line}, reason, place).first->second.time += when.length();
    };
    for (const Mark& mark : spans_.marks_in(thread, whole)) {
      add_until(std::max(now, mark.when.start), Reason::host_code);
      const Time end = std::min(mark.when.end, whole.end);
      // One mark can hold several sleeps, each at a line of its own.
      for (const Time change :
           mark.reason == Reason::blocked ? spans_.changes_in(thread, {now, end}) : std::vector<Time>())
        add_until(change, mark.reason);
      add_until(end, mark.reason);
    }
    add_until(whole.end, Reason::host_code);
  }

  const HostSpans& spans_;
  std::map<std::pair<Reason, Maybe<CodeId>>, Pause> pauses_;
};

}  // namespace

std::optional<Pause> largest_pause(const Analysis& analysis, const JobSet& set) {
  Pauses pauses(analysis.host_spans());
  std::map<ThreadKey, Time> last_ends;
  for (const TimedJob& job : set.jobs) {
    if (!job.counts() || !analysis.host_spans().is_sampled(job.thread)) continue;
    const Time before =
        std::exchange(last_ends.try_emplace(job.thread, job.time.start).first->second, job.time.end);
    const Time input_from = std::max(before, std::min(job.input_from, job.time.start));
    pauses.add(job.thread, {before, input_from}, {});
    pauses.add(job.thread, {input_from, job.time.start}, Reason::input);  // the job has its input already
  }
  return pauses.largest(set.between / 3);
}

Standstills::Standstills(const Analysis& analysis, const JobSet& set) : spans_(analysis.host_spans()) {
  const Trace& trace = analysis.trace();
  for (const TimedJob& job : set.jobs) {
    std::vector<Interval>& busy = busy_[job.thread];
    busy.insert(busy.end(), {{job.release, job.release}, {job.close, job.close}});
  }
  const auto add = [&](ThreadKey thread, Interval when) {
    if (const auto busy = busy_.find(thread); busy != busy_.end()) busy->second.push_back(when);
  };
  for (const Call& call : trace.calls) add({call.process, call.thread}, call.ran);
  for (const Op& op : trace.ops) {
    if (op.launch) add(thread_of(trace, op), *op.launch);
  }
  for (auto& [thread, busy] : busy_) std::ranges::sort(busy, {}, &Interval::start);
}

std::optional<Pause> Standstills::longest_in(const TimedJob& job, Nanos least) const {
  if (!spans_.is_sampled(job.thread)) return std::nullopt;
  const std::vector<Interval>& busy = busy_.at(job.thread);
  Interval longest{job.release, job.release};
  Time free = job.release;
  for (auto each = std::ranges::lower_bound(busy, job.release, {}, &Interval::start);
       each != busy.end() && each->start <= job.close; ++each) {
    if (each->start - free > longest.length()) longest = {free, each->start};
    free = std::max(free, each->end);
  }
  Pauses pauses(spans_);
  pauses.add(job.thread, longest, {});
  return pauses.largest(least);
}

}  // namespace gpuwait
