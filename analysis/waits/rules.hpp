#pragma once

// One rule for each cause, in causes/. docs/waits.md says in which order they are tried.

#include <optional>

#include "analysis/tolerances.hpp"
#include "analysis/waits/ledger.hpp"
#include "analysis/waits/timeline.hpp"

namespace gpuwait {

// What the host thread was inside of during `when`: its own launch call, or the time before it.
void charge_full_queue(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_loading(const Op& op, Interval when, Timeline& timeline, Ledger& ledger);
void charge_slow_first_launch(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_profiler(const Op& op, Interval when, Timeline& timeline, Ledger& ledger);
void charge_host_sync(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_host_busy(const Op& op, Interval when, Timeline& timeline, Ledger& ledger);

// What had to end before the op could be queued on the GPU.
void charge_stream_order(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_event_wait(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_default_stream(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_drain(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_others_load(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_host_function_run(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_prefetch(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_channel(const Op& op, Timeline& timeline, Ledger& ledger);

// What it lacked in `ready`, the time in which nothing was ordered before it.
void charge_time_slice(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger);
void charge_outranked(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger);
void charge_dispatch_order(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger);
void charge_kernel_limit(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger);
void charge_sm_full(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger);
void charge_carveout(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger);
void charge_copy_engine(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger);

// What kept it from executing, or slowed it, between its start and its end.
void charge_time_off_gpu(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_starved(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_page_faults(const Op& op, Timeline& timeline, Ledger& ledger);
void charge_throttled(const Op& op, Timeline& timeline, Ledger& ledger);

// A host function or a memory wait is before it in its stream, and the trace does not say when that let it
// go.
std::optional<Hold> suspect_queued_call(const Op& op, const Timeline& timeline);

// Causes whose evidence a format can lack. Each says whether the timing fits it.
std::optional<Hold> suspect_default_stream(const Op& op, const Timeline& timeline);
std::optional<Hold> suspect_drain(const Op& op, const Timeline& timeline);
std::optional<Hold> suspect_channel(const Op& op, const Timeline& timeline);

// Some stream of the process waited for an event, and the timing fits the op's having been the one.
std::optional<Hold> suspect_event_wait(const Op& op, Timeline& timeline);
// Charges that suspect, except where one of `rivals` would have held the op without any event: that is
// unknown.
void charge_event_wait_or_rival(const Op& op, const Hold& event, std::span<const Hold> rivals,
                                const Timeline& timeline, Ledger& ledger);

// Whatever is left.
void charge_launch(const Op& op, Ledger& ledger);
void charge_unknown(const Op& op, Timeline& timeline, Ledger& ledger);

// From the op's launch until `freed`; empty if a launch would have taken as long anyway.
inline Interval held_until(const Op& op, Time freed) {
  const Time launch = outstanding_from(op);
  return {launch, freed > launch + jitter ? freed : launch};
}

// An op that queues behind another stream is behind all that it had launched. That some op of a busy stream
// starts or ends at the right moment says nothing.
inline bool is_last_launched_before(const Op& other, const Op& op, const Timeline& timeline) {
  const Op* next = timeline.backlog().next_in_stream(other);
  return outstanding_from(other) < outstanding_from(op) &&
         (next == nullptr || outstanding_from(*next) >= outstanding_from(op));
}

inline void charge_each(const std::vector<Stretch>& stretches, Hold hold, Ledger& ledger) {
  for (const Stretch& stretch : stretches) {
    hold.when = stretch.when;
    hold.blocker = stretch.op;
    ledger.charge(hold);
  }
}

}  // namespace gpuwait
