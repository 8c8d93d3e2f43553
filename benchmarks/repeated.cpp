#include "benchmarks/repeated.hpp"

#include <algorithm>

#include "text/error.hpp"

namespace gpuwait {

Trace repeated(const Trace& recorded, std::size_t ops) {
  if (!recorded.trials.empty() || !recorded.gaps.empty() || recorded.ops.empty())
    throw InputError("only a recorded program without gaps can be repeated");
  Nanos round{};
  std::uint32_t correlations = 0;
  for (const Op& op : recorded.ops) {
    round = std::max(round, op.ran.end.time_since_epoch());
    correlations = std::max(correlations, op.correlation.value_or(0));
  }
  for (const Call& call : recorded.calls) round = std::max(round, call.ran.end.time_since_epoch());

  Trace trace = recorded;
  trace.provenance.notes.emplace_back(
      "This is no measurement: it is one recording, repeated for a benchmark.");
  trace.ops.reserve(ops + recorded.ops.size());
  for (std::uint32_t number = 1; trace.ops.size() < ops; ++number) {
    const auto later = [&](Interval when) {
      return Interval{when.start + number * round, when.end + number * round};
    };
    for (Op op : recorded.ops) {
      op.ran = later(op.ran);
      if (op.launch) op.launch = later(*op.launch);
      if (op.correlation) op.correlation = *op.correlation + (number * correlations);
      trace.ops.add(op);
    }
    const std::size_t first_call = trace.calls.size();
    for (Call call : recorded.calls) {
      call.ran = later(call.ran);
      if (call.record) call.record = static_cast<CallId>(first_call + index_of(*call.record));
      trace.calls.add(call);
    }
    for (Range range : recorded.ranges) {
      range.open = later(range.open);
      trace.ranges.push_back(range);
    }
  }
  return trace;
}

}  // namespace gpuwait
