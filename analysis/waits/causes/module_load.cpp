#include "analysis/waits/rules.hpp"

namespace gpuwait {

namespace {

// The upload and the start of a freshly loaded kernel take longer than a plain start.
constexpr Nanos after_drain = std::chrono::microseconds(300);

constexpr std::string_view first_and_slow =
    "a first launch, with a slow call; the trace has no record of module loads";

std::optional<Hold> drain_before(const Op& op, const Timeline& timeline, std::string_view detail) {
  const Op* running = timeline.backlog().last_in_context(op);
  if (running == nullptr || !timeline.graph().has_own_launch(op) || running->ran.end <= arrival_of(op) ||
      !started_upon(op, running->ran.end, after_drain))
    return std::nullopt;
  return Hold{Cause::module_load, held_until(op, running->ran.end), running, Confidence::inferred, detail};
}

// The running work whose end let a load return.
const Op* drained_in(Interval load, const Op& op, const Timeline& timeline) {
  const Op* last = timeline.backlog().last_launched_work(op, std::min(load.start, outstanding_from(op)));
  const bool fits = last != nullptr && last->ran.end > load.start + load.length() / 2 &&
                    last->ran.end <= load.end + jitter && load.end - last->ran.end <= after_drain;
  return fits ? last : nullptr;
}

// With no record of loads: another thread sat in a slow first launch, and the op started as that returned.
void charge_others_first_launch(const Op& op, const Timeline& timeline, Ledger& ledger) {
  if (timeline.has(evidence::overheads)) return;
  const Op* first = timeline.backlog().last_launched_work(op, outstanding_from(op));
  if (first == nullptr || first->kind != OpKind::kernel || first->thread == op.thread || !first->launch ||
      !timeline.backlog().is_first_of_its_name(*first) || first->launch->length() <= 10 * ordinary_call ||
      first->launch->end <= outstanding_from(op) + ordinary_call ||
      !started_upon(op, first->launch->end, after_drain))
    return;
  ledger.charge({Cause::module_load, held_until(op, first->launch->end),
                 drained_in(*first->launch, op, timeline), Confidence::inferred,
                 "another thread's first launch of a kernel; the trace has no record of module loads"});
}

}  // namespace

void charge_loading(const Op& op, Interval when, Timeline& timeline, Ledger& ledger) {
  for (const Call* call : timeline.processes().calls_in(op, when)) {
    if (call->kind != CallKind::module_load) continue;
    ledger.charge({Cause::module_load, call->ran, drained_in(call->ran, op, timeline), Confidence::observed,
                   timeline.trace().names[call->name], node_of(timeline.trace(), *call)});
  }
}

// The records cover only the driver's last part of a load, and not the unpacking of the code before it.
void charge_slow_first_launch(const Op& op, Timeline& timeline, Ledger& ledger) {
  if (!op.launch || op.launch->length() <= ordinary_call || is_blocking_copy(op)) return;
  const auto is_load = [](const Call* call) { return call->kind == CallKind::module_load; };
  if (std::ranges::any_of(timeline.processes().calls_in(op, *op.launch), is_load)) {
    ledger.charge({.cause = Cause::module_load,
                   .when = *op.launch,
                   .blocker = drained_in(*op.launch, op, timeline),
                   .detail = "the rest of a launch call that loaded code"});
  } else if (!timeline.has(evidence::overheads) && op.kind == OpKind::kernel &&
             timeline.backlog().is_first_of_its_name(op) && op.launch->length() > 10 * ordinary_call) {
    ledger.charge({.cause = Cause::module_load,
                   .when = *op.launch,
                   .blocker = drained_in(*op.launch, op, timeline),
                   .detail = first_and_slow});
  }
}

// Loading a kernel waits for the context's running work to end, although the call returns at once.
void charge_drain(const Op& op, Timeline& timeline, Ledger& ledger) {
  const Op* before = timeline.graph().previous_launch(op);
  const Interval launch = op.launch.value_or(op.ran);
  // A library may load the kernel just before it launches it.
  const Time from = timeline.backlog().is_first_of_its_name(op) && before != nullptr
                        ? before->launch.value_or(launch).end
                        : launch.start;
  for (const Call* call : timeline.processes().calls_in(op, {from, launch.end})) {
    if (call->kind != CallKind::module_load) continue;
    const std::optional<Hold> drain = drain_before(op, timeline, "the load waits for running work to end");
    if (drain && outstanding_from(*drain->blocker) < call->ran.start) ledger.charge(*drain);
  }
}

// A load that waits for running work holds everything that its process launches after it: on the GPU, or
// already in the launch call.
void charge_others_load(const Op& op, Timeline& timeline, Ledger& ledger) {
  const Interval launch = op.launch.value_or(op.ran);
  const Call* load = timeline.processes().last_load(op, launch.start);
  if (ledger.rest().length() <= ordinary_start) return;
  if (load == nullptr) {
    charge_others_first_launch(op, timeline, ledger);
    return;
  }
  const Op* running = timeline.backlog().last_launched_work(op, load->ran.start);
  const NodeId culprit = node_of(timeline.trace(), *load);
  // The launch that the load is a part of waits with all the others.
  if (running != nullptr && (!load->thread || running->thread == load->thread) && running->launch &&
      running->launch->contains(load->ran.start))
    running = timeline.backlog().last_launched_work(op, running->launch->start);
  if (running != nullptr && running->ran.end > launch.start + ordinary_start &&
      timeline.index().context_of(*running) == timeline.index().context_of(op) &&
      started_upon(op, running->ran.end, after_drain)) {
    ledger.charge({Cause::module_load, held_until(op, running->ran.end), running, Confidence::inferred,
                   "the load of another kernel waits for running work to end", culprit});
  }
  if (load->thread != op.thread && load->ran.end > launch.start + ordinary_call &&
      load->ran.end <= launch.end + ordinary_start && started_upon(op, load->ran.end, after_drain)) {
    ledger.charge({Cause::module_load, held_until(op, load->ran.end), drained_in(load->ran, op, timeline),
                   Confidence::inferred, "another thread is loading code", culprit});
  }
}

std::optional<Hold> suspect_drain(const Op& op, const Timeline& timeline) {
  const bool slow_call = op.launch && op.launch->length() > ordinary_start;
  if (timeline.has(evidence::overheads) || op.kind != OpKind::kernel ||
      !timeline.backlog().is_first_of_its_name(op) || !slow_call)
    return std::nullopt;
  return drain_before(op, timeline, first_and_slow);
}

}  // namespace gpuwait
