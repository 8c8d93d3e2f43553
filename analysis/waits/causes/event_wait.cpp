#include <fmt/format.h>

#include "analysis/waits/rules.hpp"

namespace gpuwait {

namespace {

// Whether an event can have been recorded after `other`, for the wait.
bool can_be_awaited(const Op& other, const Op& op, const Call& wait, Timeline& timeline) {
  const Op* next = timeline.backlog().next_in_stream(other);
  const bool is_last_before_wait = next == nullptr || (next->launch && next->launch->start > wait.ran.start);
  // One with no launch in the trace was launched before the trace began.
  if (other.stream == op.stream ||
      (other.launch ? other.launch->start > wait.ran.start : !is_last_before_wait))
    return false;
  const Time latest = next == nullptr ? wait.ran.end : std::min(wait.ran.end, outstanding_from(*next));
  const std::optional<bool> recorded =
      timeline.processes().recorded_event_in(op, {other.launch ? other.launch->start : Time::min(), latest});
  if (recorded) return *recorded;
  if (op.kind != OpKind::kernel) return true;
  // A lack of room explains its start just as well, unless it had had room before and did not take it.
  const Stretches& full = timeline.residency(op).without_room(op);
  if (full.within({op.ran.start - ordinary_start, op.ran.start}).empty()) return true;
  const Interval ready{std::max(timeline.graph().released(op), arrival_of(op)), op.ran.start};
  return is_last_before_wait &&
         ready.length() - full.length_in(ready) > std::max(ready.length() / 2, longest_switch);
}

// Of the ops that ended just as this one started, the one launched last: a record follows its op closely.
const Op* fits_unlinked(const Op& op, const Call& wait, Timeline& timeline) {
  const Op* best = nullptr;
  for (const Op* other : timeline.processes().ended_by(op, op.ran.start + jitter)) {
    if (!started_upon(op, other->ran.end)) break;
    if (best != nullptr && outstanding_from(*other) <= outstanding_from(*best)) continue;
    if (can_be_awaited(*other, op, wait, timeline)) best = other;
  }
  return best;
}

std::optional<Hold> infer_event_wait(const Op& op, const Call& wait, Timeline& timeline) {
  if (op.ran.start - std::max(timeline.graph().released(op), arrival_of(op)) <= jitter) return std::nullopt;
  const Op* awaited = fits_unlinked(op, wait, timeline);
  if (awaited == nullptr) return std::nullopt;
  return Hold{Cause::event_wait, held_until(op, awaited->ran.end), awaited, Confidence::inferred,
              "the trace does not link the wait to its event"};
}

// A rival is unknown only where the trace has no priorities.
std::string_view event_wait_or(Cause rival) {
  static const auto sentences = [] {
    std::vector<std::string> all;
    all.reserve(cause_names.size());
    for (const std::string_view name : cause_names) {
      all.push_back(fmt::format(
          "event_wait or {}: the trace does not say which stream waited for an event. gpuwait record keeps "
          "that, unless given --light",
          name == "unknown" ? "dispatch_order or outranked" : name));
    }
    return all;
  }();
  return sentences.at(index_of(rival));
}

}  // namespace

// A stream that waits for an event waits for all that came before the event's record.
void charge_event_wait(const Op& op, Timeline& timeline, Ledger& ledger) {
  if (const Op* awaited = timeline.graph().last_before(op, EdgeKind::event)) {
    ledger.charge({Cause::event_wait, held_until(op, awaited->ran.end), awaited, Confidence::observed});
  }
  const Call* wait = timeline.graph().unlinked_wait(op);
  if (wait == nullptr || !wait->stream) return;
  if (const std::optional<Hold> hold = infer_event_wait(op, *wait, timeline)) ledger.charge(*hold);
}

std::optional<Hold> suspect_event_wait(const Op& op, Timeline& timeline) {
  const Call* wait = timeline.graph().unlinked_wait(op);
  if (wait == nullptr || wait->stream) return std::nullopt;
  return infer_event_wait(op, *wait, timeline);
}

void charge_event_wait_or_rival(const Op& op, const Hold& event, std::span<const Hold> rivals,
                                const Timeline& timeline, Ledger& ledger) {
  const auto undecided = [&](Cause rival, Interval when, const Op* blocker) {
    ledger.charge({Cause::unknown, when, blocker, Confidence::inferred, event_wait_or(rival)});
  };
  // Up to the last long time in which it lacked nothing and did not start, only the event can have held it.
  Time later = op.ran.start;
  for (auto rival = rivals.rbegin(); rival != rivals.rend() && later - rival->when.end <= longest_switch;
       ++rival) {
    undecided(rival->cause, {rival->when.start, std::min(rival->when.end, event.when.end)}, rival->blocker);
    later = rival->when.start;
  }
  // The wait may have been that of the op ahead in its channel.
  const Op* ahead = timeline.graph().last_before(op, EdgeKind::channel);
  if (ahead != nullptr && timeline.graph().unlinked_wait(*ahead) != nullptr &&
      started_upon(*ahead, event.when.end) && timeline.graph().released(*ahead) + jitter < event.when.end)
    undecided(Cause::channel, event.when, event.blocker);
  ledger.charge(event);
}

}  // namespace gpuwait
