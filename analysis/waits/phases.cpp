#include "analysis/waits/phases.hpp"

#include "analysis/waits/rules.hpp"

namespace gpuwait {
namespace {

void charge_resources(const Op& op, Timeline& timeline, Ledger& ledger) {
  const Interval ready{std::max(ledger.rest().start, arrival_of(op)), op.ran.start};
  if (ready.length() <= jitter || timeline.index().work_of(op) == nullptr) return;
  Ledger tried = ledger;
  // At the kernel limit the kernel ahead is waiting for the same thing, and is not the reason.
  for (const auto rule : {charge_copy_engine, charge_time_slice, charge_outranked, charge_kernel_limit,
                          charge_dispatch_order, charge_sm_full, charge_carveout}) {
    rule(op, ready, timeline, tried);
  }
  // If it did not start when they let it, something else held it, and perhaps all along.
  if (tried.rest().length() <= std::clamp(ready.length() / 20, ordinary_start, longest_switch))
    ledger = std::move(tried);
}

void charge_sole_suspect(const Op& op, const Timeline& timeline, Ledger& ledger) {
  if (op.ran.start - std::max(ledger.rest().start, arrival_of(op)) <= ordinary_start) return;
  if (timeline.graph().unlinked_wait(op) != nullptr) return;  // that would fit too
  std::vector<Hold> suspects;
  for (const auto suspect : {suspect_default_stream, suspect_drain, suspect_channel, suspect_queued_call}) {
    if (const std::optional<Hold> hold = suspect(op, timeline)) suspects.push_back(*hold);
  }
  // One that is known to be in the op's stream is more than a suspect.
  if (const Edge* queued = timeline.graph().queued_call(node_of(timeline.trace(), op));
      queued != nullptr && queued->observed && suspect_queued_call(op, timeline))
    suspects = {suspects.back()};
  // Default stream or drain: every first launch is a little slow, so only a really slow one speaks for a
  // load.
  if (suspects.size() == 2 && suspects[0].cause == Cause::default_stream &&
      suspects[1].cause == Cause::module_load)
    suspects.erase(suspects.begin() + (op.launch->length() > ordinary_call ? 0 : 1));
  if (suspects.size() != 1) return;
  // An op that starts as another stream's op ends or gets going may just as well have waited for an event.
  const Cause cause = suspects.front().cause;
  if (timeline.has(evidence::event_waits) || (cause != Cause::default_stream && cause != Cause::channel)) {
    ledger.charge(suspects.front());
  } else {
    ledger.charge(
        {Cause::unknown, suspects.front().when, suspects.front().blocker, Confidence::inferred,
         "it started as that work let it go, but the trace has no calls that wait for events, so what "
         "ordered them cannot be known. gpuwait record keeps those"});
  }
}

}  // namespace

Ledger explain_before_launch(const Op& op, std::optional<Time> release, Timeline& timeline) {
  const Op* previous = timeline.graph().previous_launch(op);
  if (!op.launch || !timeline.graph().has_own_launch(op) || (previous == nullptr && !release))
    return Ledger({});
  Interval span{release.value_or(Time::min()), outstanding_from(op)};
  if (previous != nullptr) span.start = std::max(span.start, outstanding_from(*previous));
  if (const Op* before = timeline.graph().last_before(op, EdgeKind::stream_order))
    span.start = std::max(span.start, before->ran.end);
  if (span.start >= span.end) return Ledger({});

  Ledger ledger(span);
  const Interval calls{previous == nullptr ? span.start : outstanding_from(*previous), span.end};
  if (previous != nullptr) charge_full_queue(*previous, timeline, ledger);
  charge_loading(op, calls, timeline, ledger);
  charge_host_sync(op, timeline, ledger);
  charge_profiler(op, calls, timeline, ledger);
  charge_host_busy(op, calls, timeline, ledger);
  return ledger;
}

Ledger explain_queued(const Op& op, Timeline& timeline) {
  Ledger ledger({outstanding_from(op), op.ran.start});
  if (!op.launch || ledger.span().length() == Nanos{}) return ledger;
  charge_full_queue(op, timeline, ledger);
  charge_stream_order(op, timeline, ledger);
  charge_event_wait(op, timeline, ledger);
  charge_default_stream(op, timeline, ledger);
  if (timeline.graph().has_own_launch(op)) {
    charge_loading(op, *op.launch, timeline, ledger);
    charge_drain(op, timeline, ledger);
    charge_profiler(op, *op.launch, timeline, ledger);
    charge_slow_first_launch(op, timeline, ledger);
  }
  charge_others_load(op, timeline, ledger);
  charge_host_function_run(op, timeline, ledger);
  charge_prefetch(op, timeline, ledger);
  charge_channel(op, timeline, ledger);
  if (const std::optional<Hold> event = suspect_event_wait(op, timeline)) {
    Ledger without_event = ledger;
    charge_resources(op, timeline, without_event);
    charge_event_wait_or_rival(op, *event, without_event.holds(), timeline, ledger);
  }
  charge_resources(op, timeline, ledger);
  charge_sole_suspect(op, timeline, ledger);
  charge_launch(op, ledger);
  charge_unknown(op, timeline, ledger);
  return ledger;
}

Ledger explain_running(const Op& op, Timeline& timeline) {
  Ledger ledger(op.ran);
  for (const auto rule : {charge_time_off_gpu, charge_starved, charge_page_faults, charge_throttled})
    rule(op, timeline, ledger);
  return ledger;
}

}  // namespace gpuwait
