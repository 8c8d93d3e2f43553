#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/path/bottlenecks.hpp"
#include "tests/support/trace_builder.hpp"
#include "trace/interner.hpp"

namespace gpuwait::test {

// Writes down what a program would do with a GPU that starts each op 5 µs after its launch, or 1 µs after the
// op before it. A launch takes the host 4 µs.
class Loop {
 public:
  Loop& kernel(const std::string& name, Nanos time, std::uint32_t thread = 1,
               const std::string& stream = "main") {
    Nanos& free = free_at_[stream];
    const Nanos start = std::max(now_ + 5us, free + 1us);
    builder_.kernel(name, by_thread(thread), on_stream(stream), launched(now_, 4us),
                    ran(start, free = start + time));
    return work(4us);
  }
  // The host waits for it, as for a copy of pageable memory.
  Loop& upload() {
    builder_.copy("copy to device", by_thread(1), on_stream("main"), launched(now_, 20us),
                  ran(now_ + 5us, now_ + 15us));
    return work(20us);
  }
  Loop& work(Nanos time) {
    now_ += time;
    return *this;
  }
  // Returns `own_work` after the stream is empty.
  Loop& wait_in(CallKind kind, Nanos own_work = 2us) {
    const Nanos end = std::max(now_, free_at_["main"]) + own_work;
    builder_.call(kind, now_, end, kind == CallKind::stream_sync ? "main" : "");
    now_ = end;
    return *this;
  }
  Loop& sync() { return wait_in(CallKind::stream_sync); }
  Loop& open(const std::string& range) {
    open_.emplace_back(range, between(now_, now_));
    return *this;
  }
  Loop& close() {
    ranges_.emplace_back(open_.back()).second.end = at(now_);
    open_.pop_back();
    return *this;
  }

  operator Trace() const {
    Trace trace = builder_;
    trace.provenance.evidence = {evidence::blocking_calls, evidence::event_waits, evidence::overheads};
    Interner<NameId, std::string> names(trace.names);
    for (const auto& [name, open] : ranges_) trace.ranges.push_back({names(name), ProcessId{}, 1, open});
    return trace;
  }

 private:
  TraceBuilder builder_;
  Nanos now_{};
  std::map<std::string, Nanos> free_at_;
  std::vector<std::pair<std::string, Interval>> open_;
  std::vector<std::pair<std::string, Interval>> ranges_;
};

inline Loop repeat(int times, const std::function<void(Loop&, int)>& body) {
  Loop loop;
  for (int number = 0; number < times; ++number) body(loop, number);
  return loop;
}

}  // namespace gpuwait::test
