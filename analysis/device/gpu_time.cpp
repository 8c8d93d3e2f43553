#include "analysis/device/gpu_time.hpp"

#include <algorithm>

#include "analysis/frameworks.hpp"

namespace gpuwait {

GpuTime& GpuTime::operator+=(const GpuTime& more) {
  compute += more.compute;
  exposed_communication += more.exposed_communication;
  exposed_copy += more.exposed_copy;
  idle += more.idle;
  return *this;
}

GpuActivities::GpuActivities(const Trace& trace, std::span<const Op* const> ops,
                             std::span<const Op* const> migrations) {
  // The time of those ops that no earlier set has. There is one interval for each op, so none is held twice.
  const auto exposed = [&](const auto& is_wanted) {
    std::vector<Interval> parts;
    parts.reserve(ops.size() + migrations.size());
    for (const std::span<const Op* const> list : {ops, migrations}) {
      for (const Op* op : list) {
        if (!is_wanted(*op)) continue;
        extent_ = {std::min(extent_.start, op->ran.start), std::max(extent_.end, op->ran.end)};
        parts.push_back(op->ran);
      }
    }
    TimeSet time(std::move(parts));
    for (const TimeSet* earlier : {&computing_, &communicating_}) {
      if (std::ranges::any_of(time, [&](const Interval& part) { return earlier->overlaps(part); }))
        time = time.without(*earlier);
    }
    return time;
  };
  computing_ = exposed([&](const Op& op) { return runs_on_sms(op) && !is_collective(trace.names[op.name]); });
  communicating_ =
      exposed([&](const Op& op) { return runs_on_sms(op) && is_collective(trace.names[op.name]); });
  copying_ = exposed([](const Op& op) { return !runs_on_sms(op); });
}

GpuTime GpuActivities::during(Interval when) const {
  GpuTime time{computing_.length_in(when), communicating_.length_in(when), copying_.length_in(when)};
  time.idle = when.length() - time.span();
  return time;
}

}  // namespace gpuwait
