#include "collectors/join/executing.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

namespace gpuwait::importing {
namespace {

// The stretches under each key are in order.
template <class Key>
bool overlaps(const std::map<Key, std::vector<Interval>>& stretches, const Key& key, const Interval& ran) {
  const auto found = stretches.find(key);
  if (found == stretches.end()) return false;
  const auto next = std::ranges::upper_bound(found->second, ran.start, {}, &Interval::end);
  return next != found->second.end() && next->start < ran.end;
}

}  // namespace

Executions executions_of(const Trace& trace, const BlindStretches& blind) {
  std::map<std::tuple<DeviceId, ProcessId, std::uint32_t>, std::vector<Interval>> contexts;
  for (const Turn& turn : trace.turns)
    contexts[{turn.device, turn.process, turn.context}].push_back(turn.held);
  for (auto& [context, turns] : contexts) std::ranges::sort(turns);

  Executions result;
  for (const Op& op : trace.ops) {
    if (op.kind != OpKind::kernel) continue;
    const Stream& stream = trace.streams[op.stream];
    const auto context = contexts.find({stream.device, stream.process, stream.context});
    if (context == contexts.end() || overlaps(blind, stream.device, op.ran)) continue;
    // A turn of this process in an unknown context, 0, may be the kernel's own.
    if (stream.context != 0 && overlaps(contexts, {stream.device, stream.process, 0}, op.ran)) continue;

    const std::vector<Interval>& turns = context->second;
    const auto first = std::ranges::lower_bound(turns, op.ran.start, {}, &Interval::end);
    const auto last = std::ranges::lower_bound(turns, op.ran.end, {}, &Interval::end);
    if (last == turns.end() || first->start > op.ran.start || last->start > op.ran.end) continue;

    const OpId id = trace.ops.id_of(op);
    Nanos executing = op.ran.length();
    for (auto turn = first; turn != last; ++turn) {
      const Interval off{turn->end, std::next(turn)->start};
      if (off.length() == Nanos{0}) continue;
      result.gaps.push_back({id, off});
      executing -= off.length();
    }
    result.executing.emplace_back(id, executing);
  }
  return result;
}

}  // namespace gpuwait::importing
