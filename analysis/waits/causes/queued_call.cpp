// The causes host_function and memory_wait.

#include "analysis/waits/rules.hpp"

namespace gpuwait {
namespace {

// The driver's thread takes this long to tell the GPU that a host function has returned.
constexpr Nanos after_host_function = std::chrono::microseconds(300);

}  // namespace

// A stream goes on only when the host function before has returned.
void charge_host_function_run(const Op& op, Timeline& timeline, Ledger& ledger) {
  if (!timeline.processes().times_host_functions(op)) return;
  const Edge* queued = timeline.graph().queued_call(node_of(timeline.trace(), op));
  const bool follows_one = queued != nullptr && queued->kind == EdgeKind::host_function && queued->observed;
  for (const Call* run : timeline.processes().calls_ended_by(op, op.ran.start + jitter)) {
    if (run->kind != CallKind::host_function_run || (run->stream != op.stream && !follows_one)) continue;
    const Time freed = started_upon(op, run->ran.end, after_host_function) ? op.ran.start : run->ran.end;
    if (run->ran.end > arrival_of(op)) {
      ledger.charge({Cause::host_function, held_until(op, freed), nullptr, Confidence::observed, "",
                     node_of(timeline.trace(), *run)});
    }
    return;
  }
}

std::optional<Hold> suspect_queued_call(const Op& op, const Timeline& timeline) {
  const Edge* queued = timeline.graph().queued_call(node_of(timeline.trace(), op));
  if (queued == nullptr || queued->kind == EdgeKind::prefetch) return std::nullopt;
  const bool is_function = queued->kind == EdgeKind::host_function;
  if (is_function && timeline.processes().times_host_functions(op)) return std::nullopt;
  return Hold{is_function ? Cause::host_function : Cause::memory_wait,
              {arrival_of(op), op.ran.start},
              nullptr,
              Confidence::inferred,
              queued->observed ? "the trace does not say when it let the stream go"
                               : "the trace does not say which stream it was queued in",
              NodeId{queued->from}};
}

}  // namespace gpuwait
