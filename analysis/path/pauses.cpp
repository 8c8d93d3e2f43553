#include "analysis/path/pauses.hpp"

#include <algorithm>
#include <map>

#include "analysis/host/host_spans.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {

std::optional<Pause> largest_pause(const Analysis& analysis, const JobSet& set) {
  const HostSpans& spans = analysis.host_spans();
  std::map<std::pair<Reason, Maybe<CodeId>>, Pause> pauses;
  std::map<ThreadKey, Time> last_ends;
  for (const TimedJob& job : set.jobs) {
    if (!job.counts() || !spans.is_sampled(job.thread)) continue;
    Time now = std::exchange(last_ends.try_emplace(job.thread, job.time.start).first->second, job.time.end);
    const auto add_until = [&](Time end, Reason reason) {
      const Interval when{std::exchange(now, end), end};
      // The next job has its input already.
      if (when.length() < ordinary_call || reason == Reason::input) return;
      const Place place = spans.place_of(job.thread, when, reason, {});
      pauses.try_emplace({reason, place.line}, reason, place).first->second.time += when.length();
    };
    for (const Mark& mark : spans.marks_in(job.thread, {now, job.time.start})) {
      add_until(std::max(now, mark.when.start), Reason::host_code);
      add_until(std::min(mark.when.end, job.time.start), mark.reason);
    }
    add_until(job.time.start, Reason::host_code);
  }
  const auto largest =
      std::ranges::max_element(pauses, {}, [](const auto& each) { return each.second.time; });
  if (largest == pauses.end() || largest->second.time < set.between / 3) return std::nullopt;
  return largest->second;
}

}  // namespace gpuwait
