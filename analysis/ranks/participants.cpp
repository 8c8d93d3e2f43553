#include "analysis/ranks/participants.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace gpuwait {
namespace {

void add_parts(Participants& found, const Trace& trace) {
  std::vector<std::optional<Exchange>> exchanges;
  exchanges.reserve(trace.names.size());
  for (const std::string& name : trace.names)
    exchanges.push_back(is_collective(name) ? std::optional(exchange_of(name)) : std::nullopt);
  std::map<std::pair<ProcessId, DeviceId>, std::uint32_t> numbers;
  for (const Op& op : trace.ops) {
    const std::optional<Exchange> exchange = exchanges[index_of(op.name)];
    if (op.kind != OpKind::kernel || !exchange) continue;
    const Stream& stream = trace.streams[op.stream];
    const auto [number, is_new] = numbers.try_emplace({stream.process, stream.device}, found.all.size());
    if (is_new) found.all.push_back({&trace.processes[stream.process], &trace.devices[stream.device]});
    const std::span<const Message> messages =
        std::ranges::equal_range(trace.messages, trace.ops.id_of(op), {}, &Message::op);
    found.parts.push_back({&op, &trace.names[op.name],
                           messages.empty() ? nullptr : &trace.names[messages[0].group], messages,
                           number->second, *exchange});
  }
}

// A launcher's number is no rank if several share it, as the children of one Slurm task do.
void number_ranks(Participants& found) {
  std::set<std::uint32_t> stated;
  for (const Participant& each : found.all) {
    const std::optional<Rank>& rank = each.process->rank;
    if (!rank || !stated.insert(rank->number).second) found.has_stated_ranks = false;
  }
  std::vector<std::uint32_t> order(found.all.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t index) {
    const Process& process = *found.all[index].process;
    const std::string host = process.origin.value_or(RankOrigin{}).host;
    // So node2 comes before node10.
    return std::tuple(process.rank.value_or(Rank{}).number, host.size(), host, process.pid,
                      found.all[index].device->ordinal);
  });
  std::vector<Participant> sorted;
  std::vector<std::uint32_t> places(order.size());
  for (const std::uint32_t index : order) {
    places[index] = static_cast<std::uint32_t>(sorted.size());
    Participant& each = sorted.emplace_back(found.all[index]);
    each.rank = found.has_stated_ranks ? each.process->rank.value().number : places[index];
  }
  found.all = std::move(sorted);
  for (CollectivePart& part : found.parts) part.participant = places[part.participant];
}

}  // namespace

Participants::Participants(const Trace& trace) {
  add_parts(*this, trace);
  if (trace.other_ranks) add_parts(*this, *trace.other_ranks);
  number_ranks(*this);
  std::ranges::stable_sort(parts, {}, [](const CollectivePart& part) { return part.ran().start; });
  for (const Participant& each : all) {
    world_size = std::max(world_size, each.rank + 1);
    if (has_stated_ranks)
      world_size = std::max(world_size, each.process->rank.value().world_size.value_or(0));
    if (const std::optional<RankOrigin>& origin = each.process->origin)
      clock_error = std::max(clock_error, origin->clock_error.value_or(Nanos{}));
  }
}

}  // namespace gpuwait
