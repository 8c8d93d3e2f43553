#include "collectors/cupti/stall_finder.hpp"

#include <algorithm>
#include <utility>

namespace gpuwait {
namespace {

constexpr std::int64_t ops_in_a_buffer = 100'000;
// Records of several threads arrive out of order, so their count is off by those that are on the way.
constexpr std::int64_t count_error = 8;
constexpr std::int64_t count_error_of_streams = 5'000;
constexpr Nanos shortest_stall = std::chrono::microseconds(300);
constexpr Nanos longest_stall = std::chrono::milliseconds(50);
constexpr Nanos longest_stall_of_streams = std::chrono::milliseconds(10);

bool is_explained(const CallActivity& call, const Activity& activity) {
  return std::ranges::any_of(activity.overheads, [&](const OverheadActivity& each) {
    const Nanos shared = std::min(each.end, call.end) - std::max(each.start, call.start);
    return each.thread == call.thread && shared > (call.end - call.start) / 2;
  });
}

}  // namespace

void StallFinder::count(const GpuActivity& op, Candidates& found) {
  if (op.is_migration) return;
  if (!first_stream_) first_stream_ = op.stream.stream;
  has_several_streams_ = has_several_streams_ || first_stream_ != op.stream.stream;
  const std::int64_t error = has_several_streams_ ? count_error_of_streams : count_error;
  const std::int64_t ops = contexts_[op.stream.context].ops++ + error;
  if (ops % ops_in_a_buffer <= 2 * error)
    found.ops.push_back({op.correlation, op.stream.context, ops / ops_in_a_buffer});
}

void StallFinder::mark(Activity& activity, const std::function<std::uint32_t(std::string_view)>& name) {
  Candidates found;
  for (const GpuActivity& op : activity.ops) count(op, found);
  for (const GpuActivity& op : activity.unfinished) count(op, found);
  const Nanos longest = has_several_streams_ ? longest_stall_of_streams : longest_stall;
  for (const CallActivity& call : activity.calls) {
    if (const Nanos length = call.end - call.start;
        length >= shortest_stall && length <= longest && !is_explained(call, activity))
      found.slow_calls.try_emplace(call.correlation, call);
  }
  if (activity.ops.empty() && activity.unfinished.empty() && activity.calls.empty()) return;

  Candidates both = std::exchange(earlier_, std::move(found));
  both.ops.insert(both.ops.end(), earlier_.ops.begin(), earlier_.ops.end());
  both.slow_calls.insert(earlier_.slow_calls.begin(), earlier_.slow_calls.end());
  for (const OpAtTheCount& op : both.ops) {
    const auto call = both.slow_calls.find(op.correlation);
    std::int64_t& last_marked = contexts_[op.context].last_marked;
    if (call == both.slow_calls.end() || op.buffer <= last_marked) continue;
    last_marked = op.buffer;
    activity.overheads.push_back({CallKind::profiler, name("CUPTI reusing its GPU memory"),
                                  call->second.thread, call->second.start, call->second.end});
  }
}

}  // namespace gpuwait
