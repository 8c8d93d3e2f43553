#include "trace/total_time.hpp"

#include <algorithm>

#include "trace/invariants.hpp"

namespace gpuwait {
namespace {

double number(Time time) { return static_cast<double>(time.time_since_epoch().count()); }
double length(Time start, Time end) { return number(end) - number(start); }
double length(const Interval& interval) { return length(interval.start, interval.end); }

}  // namespace

void check_total_time(const Trace& trace) {
  double total = 0;
  Interval extent{Time::max(), Time::min()};
  const auto add = [&](Time start, Time end) {
    total += length(start, end);
    extent = {std::min(extent.start, start), std::max(extent.end, end)};
  };
  for (const Op& op : trace.ops) {
    const Interval launch = op.launch ? *op.launch : op.ran;
    add(std::min(launch.start, op.ran.start), std::max(launch.end, op.ran.end));
    if (op.probe) total += length(op.probe->ran);
  }
  for (const Job& job : trace.jobs) add(job.release, job.release);
  // Each stream and each task can also be idle from end to end.
  total += std::max(length(extent), 0.0) * static_cast<double>(trace.streams.size() + trace.tasks.size());
  for (const Trial& trial : trace.trials) {
    for (const Interval& window : trial.windows) total += length(window);
  }
  for (const Turn& turn : trace.turns) total += length(turn.held);
  for (const Call& call : trace.calls) total += length(call.ran);
  for (const Range& range : trace.ranges) total += length(range.open);
  if (total > 2 * number(Time{time_limit})) throw Defect("its times add up to more than 146 years");
}

}  // namespace gpuwait
