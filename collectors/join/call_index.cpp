#include "collectors/join/call_index.hpp"

#include <algorithm>
#include <compare>
#include <iterator>
#include <map>
#include <utility>

namespace gpuwait::joining {
namespace {

// Plain numbers compare faster than optional ones. What is absent comes first.
std::pair<std::int64_t, std::int64_t> key_of(Maybe<std::int64_t> pid, Maybe<std::uint32_t> correlation) {
  return {pid.value_or(INT64_MIN), correlation ? std::int64_t{*correlation} : -1};
}
auto key_of_call(const CallRecord& call) { return key_of(call.pid, call.correlation); }

bool matters(const CallRecord& call) { return call.api->launches || call.api->kind.has_value(); }

// Makes one call of each thread's queries in a row, and drops those that are no wait. `calls` are in the
// order of their making.
void merge_polls(std::vector<CallRecord>& calls) {
  std::map<std::pair<Pid, std::optional<std::uint32_t>>, CallRecord*> polling;
  for (CallRecord& call : calls) {
    const bool is_query = call.api->kind == CallKind::poll;
    if (!matters(call) || (!is_query && polling.empty())) continue;
    const std::pair thread(call.pid.optional(), call.thread.optional());
    if (!is_query) {
      polling.erase(thread);
      continue;
    }
    if (call.poll.queries == 0) call.poll = Poll::of_one(Poll::Answer::unknown);
    CallRecord* before = std::exchange(polling[thread], &call);
    if (before == nullptr || before->ran.start > call.ran.start ||
        !before->poll.goes_on_after(call.ran.start - before->ran.end))
      continue;
    before->poll.add(call.poll);
    call.poll = std::exchange(before->poll, {});
    call.ran.start = before->ran.start;
  }
  std::erase_if(
      calls, [](const CallRecord& call) { return call.api->kind == CallKind::poll && !kind_to_keep(call); });
}

}  // namespace

std::optional<CallKind> kind_to_keep(const CallRecord& call) {
  const std::optional<CallKind> kind = call.api->kind;
  if (kind && (kind != CallKind::poll || call.poll.is_a_wait())) return kind;
  // Only a query that stands alone is known to have been in the driver all that time.
  const bool is_one_call = kind ? call.poll.queries == 1 : !call.api->launches && !call.api->name.empty();
  const bool is_long = call.ran.length() > std::chrono::microseconds(100);
  return is_one_call && is_long ? std::optional(CallKind::other) : std::nullopt;
}

CallIndex::CallIndex(std::vector<CallRecord> calls) : calls_(std::move(calls)) {
  std::ranges::stable_sort(calls_, [](const CallRecord& a, const CallRecord& b) {
    if (const auto order = key_of_call(a) <=> key_of_call(b); std::is_neq(order)) return std::is_lt(order);
    return std::tie(a.ran.start, b.ran.end) < std::tie(b.ran.start, a.ran.end);
  });
  // Nsight lists a call again with its backtrace, and a runtime call's driver calls share its correlation.
  // The outermost is the one that the program made.
  std::size_t kept = 0;
  for (const CallRecord& call : calls_) {
    const bool repeats = call.correlation && kept > 0 && key_of_call(calls_[kept - 1]) == key_of_call(call) &&
                         call.ran.start <= calls_[kept - 1].ran.end;
    if (!repeats) {
      calls_[kept++] = call;
    } else if (matters(call) && !matters(calls_[kept - 1])) {
      calls_[kept - 1] = call;
    }
  }
  calls_.resize(kept);
  merge_polls(calls_);
}

std::optional<std::size_t> CallIndex::find(Pid pid, Maybe<std::uint32_t> correlation,
                                           std::optional<Time> time) const {
  if (!correlation) return std::nullopt;
  const auto key = key_of(pid, correlation);
  auto found = std::ranges::lower_bound(calls_, key, {}, key_of_call);
  if (found == calls_.end() || key_of_call(*found) != key) return std::nullopt;
  if (const auto next = std::next(found); next != calls_.end() && key_of_call(*next) == key) {
    if (!time) return std::nullopt;
    found = std::prev(std::partition_point(next, calls_.end(), [&](const CallRecord& call) {
      return key_of_call(call) == key && call.ran.start <= *time;
    }));
  }
  return static_cast<std::size_t>(found - calls_.begin());
}

std::vector<bool> CallIndex::during_capture() const {
  // For each thread, whether it was capturing from each moment on.
  std::map<std::pair<Pid, std::optional<std::uint32_t>>, std::map<Time, bool>> threads;
  for (const CallRecord& call : calls_) {
    if ((call.api->begins_capture && !call.failed) || call.api->ends_capture) {
      threads[{call.pid.optional(), call.thread.optional()}][call.ran.start] = call.api->begins_capture;
    }
  }
  std::vector<bool> captured(calls_.size());
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    const auto thread = threads.find({calls_[i].pid.optional(), calls_[i].thread.optional()});
    if (thread == threads.end()) continue;
    const auto after = thread->second.upper_bound(calls_[i].ran.start);
    captured[i] = after != thread->second.begin() && std::prev(after)->second;
  }
  return captured;
}

}  // namespace gpuwait::joining
