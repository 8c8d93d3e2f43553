#include "watch/thread_doings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/host/host_spans.hpp"
#include "reports/answer/place_wording.hpp"

namespace gpuwait {
namespace {

std::string_view doing_in(ThreadState state) {
  return std::to_array<std::string_view>({"is", "runs, or spins,", "is asleep", "sleeps on a timer",
                                          "waits for I/O", "waits for a lock or another thread",
                                          "waits for the GIL"})
      .at(index_of(state));
}

}  // namespace

std::string in_process(const WindowSnapshot& snapshot, const ProcessSnapshot& process) {
  return snapshot.processes.size() > 1 ? " of " + process_name_of(process.head) : "";
}

std::vector<ThreadDoing> what_threads_do(const WindowSnapshot& snapshot,
                                         const host::SampledProcesses& sampled, Interval when) {
  std::vector<ThreadDoing> doings;
  for (const ProcessSnapshot& process : snapshot.processes) {
    for (auto [each, end] = sampled.equal_range(process.head.pid); each != end; ++each) {
      const Trace& trace = each->second;
      std::map<std::uint32_t, std::map<ThreadState, Nanos>> states;
      for (const ThreadSample& sample : trace.samples)
        states[sample.thread][sample.state] += sample.seen.length() + std::chrono::milliseconds(1);
      const HostSpans spans(trace);
      for (const auto& [thread, times] : states) {
        const ThreadState state =
            std::ranges::max_element(times, {}, [](const auto& time) { return time.second; })->first;
        const Reason reason = state == ThreadState::running ? Reason::host_code : Reason::blocked;
        const std::string place = place_text(trace, spans.place_of({{}, thread}, when, reason, {}));
        std::set<Reason> marks;
        for (const Mark& mark : spans.marks_in({{}, thread}, when)) marks.insert(mark.reason);
        doings.push_back({process.head.pid, thread, state, marks,
                          fmt::format("Thread {}{} {} in {}.", thread, in_process(snapshot, process),
                                      doing_in(state), place.empty() ? "unnamed code" : place)});
      }
    }
  }
  return doings;
}

}  // namespace gpuwait
