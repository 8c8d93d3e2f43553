#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <string_view>

#include "trace/call_names.hpp"
#include "trace/interner.hpp"
#include "trace/store/tables.hpp"

// The texts in this file are what release 0.1.0 wrote. They stay, whatever later releases display.
namespace gpuwait::file {
namespace {

CopyDirection direction_named(std::string_view name) {
  constexpr std::array<std::string_view, 6> names{"copy",           "copy to device",       "copy to host",
                                                  "copy on device", "copy between devices", "copy on host"};
  const auto* found = std::ranges::find(names, name);
  return found == names.end() ? CopyDirection::unknown : static_cast<CopyDirection>(found - names.begin());
}

// Imports wrote "stream 7", and `gpuwait record` wrote "7".
std::optional<std::uint32_t> stream_number_in(std::string_view name) {
  constexpr std::string_view prefix = "stream ";
  if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(name.begin(), name.end(), number);
  return error == std::errc{} && end == name.end() ? std::optional(number) : std::nullopt;
}

// `gpuwait record` wrote "python3:1058 (rank 2)".
std::optional<Rank> rank_in(std::string_view name) {
  constexpr std::string_view prefix = " (rank ";
  const std::size_t at = name.rfind(prefix);
  if (at == std::string_view::npos || !name.ends_with(')')) return std::nullopt;
  name.remove_suffix(1);
  return parse_rank(name.substr(at + prefix.size()), "");
}

}  // namespace

void migrate_version_1(Trace& trace) {
  std::vector<std::optional<CallKind>> kinds;
  kinds.reserve(trace.names.size());
  for (const std::string& name : trace.names) kinds.push_back(kind_of_call(name));
  Interner<ShapeId, Shape> shapes(trace.shapes);
  for (Op& op : trace.ops) {
    if (op.shape && op.call && is_cooperative_launch(trace.names[*op.call])) {
      Shape shape = trace.shapes[*op.shape];
      shape.cooperative = true;
      op.shape = shapes(shape);
    }
    if (op.kind == OpKind::copy) op.direction = direction_named(trace.names[op.name]);
  }
  for (Process& process : trace.processes)
    process.rank = trace.points.empty() ? rank_in(process.name) : std::nullopt;
  for (Stream& stream : trace.streams) stream.number = stream_number_in(stream.name);
  for (Call& call : trace.calls) {
    const std::optional<CallKind> kind = kinds[index_of(call.name)];
    if (call.kind == CallKind::memory && kind && is_memory_call(*kind)) call.kind = *kind;
  }
  for (HostStep& step : trace.host_steps) step.creates_context = trace.names[step.step] == "context creation";
  // The note does not say at which point it happened, so it holds for every task of that name.
  const std::set<std::string> notes(trace.provenance.notes.begin(), trace.provenance.notes.end());
  for (Task& task : trace.tasks) {
    task.outlasted = notes.contains(
        "At some point a job of " + task.name +
        " was still unfinished when the other tasks had to stop, so its longest latencies are lower bounds.");
  }
}

}  // namespace gpuwait::file
