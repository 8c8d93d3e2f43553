#include "collectors/join/call_index.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace gpuwait::importing {
namespace {

auto key_of(const CallRecord& call) { return std::pair(call.pid, call.correlation); }

bool matters(const CallRecord& call) { return call.api->launches || call.api->kind; }

}  // namespace

CallIndex::CallIndex(std::vector<CallRecord> calls) {
  std::ranges::stable_sort(calls, [](const CallRecord& a, const CallRecord& b) {
    return std::tie(a.pid, a.correlation, a.ran.start, b.ran.end) <
           std::tie(b.pid, b.correlation, b.ran.start, a.ran.end);
  });
  // Nsight lists a call again with its backtrace, and a runtime call's driver calls share its correlation.
  // The outermost is the one that the program made.
  calls_.reserve(calls.size());
  for (const CallRecord& call : calls) {
    const bool repeats = call.correlation && !calls_.empty() && key_of(calls_.back()) == key_of(call) &&
                         call.ran.start <= calls_.back().ran.end;
    if (!repeats) {
      calls_.push_back(call);
    } else if (matters(call) && !matters(calls_.back())) {
      calls_.back() = call;
    }
  }
}

std::optional<std::size_t> CallIndex::find(Pid pid, std::optional<std::uint32_t> correlation,
                                           std::optional<Time> time) const {
  if (!correlation) return std::nullopt;
  const auto same = std::ranges::equal_range(calls_, std::pair(pid, correlation), {}, key_of);
  if (same.empty() || (same.size() > 1 && !time)) return std::nullopt;
  auto found = same.begin();
  if (same.size() > 1) {
    found = std::ranges::upper_bound(same, *time, {}, [](const CallRecord& call) { return call.ran.start; });
    if (found != same.begin()) --found;
  }
  return static_cast<std::size_t>(found - calls_.begin());
}

std::vector<bool> CallIndex::during_capture() const {
  // For each thread, whether it was capturing from each moment on.
  std::map<std::pair<Pid, std::optional<std::uint32_t>>, std::map<Time, bool>> threads;
  for (const CallRecord& call : calls_) {
    const bool begins = call.api->name.find("StreamBeginCapture") != std::string::npos;
    if (begins ? !call.failed : call.api->name.ends_with("StreamEndCapture")) {
      threads[{call.pid, call.thread}][call.ran.start] = begins;
    }
  }
  std::vector<bool> captured(calls_.size());
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    const auto thread = threads.find({calls_[i].pid, calls_[i].thread});
    if (thread == threads.end()) continue;
    const auto after = thread->second.upper_bound(calls_[i].ran.start);
    captured[i] = after != thread->second.begin() && std::prev(after)->second;
  }
  return captured;
}

}  // namespace gpuwait::importing
