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
  std::vector<Interval> kernels;
  std::vector<Interval> collectives;
  std::vector<Interval> copies;
  kernels.reserve(ops.size());  // growing would hold two copies at once
  for (const std::span<const Op* const> list : {ops, migrations}) {
    for (const Op* op : list) {
      extent_ = {std::min(extent_.start, op->ran.start), std::max(extent_.end, op->ran.end)};
      (!runs_on_sms(*op)                      ? copies
       : is_collective(trace.names[op->name]) ? collectives
                                              : kernels)
          .push_back(op->ran);
    }
  }
  computing_ = TimeSet(std::move(kernels));
  communicating_ = TimeSet(std::move(collectives)).without(computing_);
  copying_ = TimeSet(std::move(copies)).without(computing_).without(communicating_);
}

GpuTime GpuActivities::during(Interval when) const {
  GpuTime time{computing_.length_in(when), communicating_.length_in(when), copying_.length_in(when)};
  time.idle = when.length() - time.span();
  return time;
}

}  // namespace gpuwait
