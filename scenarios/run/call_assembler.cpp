#include "scenarios/run/call_assembler.hpp"

#include <algorithm>

#include "trace/call_names.hpp"
#include "trace/interner.hpp"

namespace gpuwait {
namespace {

// The CUDA call that a step makes. Empty for launches, and for steps that neither wait nor order work.
std::string_view call_of(const Step& step) {
  if (const auto* event = step.as<EventStep>()) {
    if (event->use == EventStep::Use::record) return "cudaEventRecord";
    return event->use == EventStep::Use::wait ? "cudaStreamWaitEvent" : "cudaEventSynchronize";
  }
  if (const auto* sync = step.as<SyncStep>())
    return sync->device ? "cudaDeviceSynchronize" : "cudaStreamSynchronize";
  const auto* memory = step.as<AllocationStep>();
  if (memory == nullptr || memory->async) return "";
  return memory->bytes ? "cudaMalloc" : "cudaFree";
}

// A thread's own event of that name, or else that of the one thread that records it.
using EventKey = std::pair<const ThreadPass*, std::string_view>;

EventKey event_key(const std::string& event, const ThreadPass& thread, std::span<const ThreadPass> threads) {
  if (thread.spec.records(event)) return {&thread, event};
  const auto recorder =
      std::ranges::find_if(threads, [&](const ThreadPass& other) { return other.spec.records(event); });
  return {recorder == threads.end() ? nullptr : &*recorder, event};
}

}  // namespace

void add_calls(Trace& trace, std::span<const ThreadPass> threads) {
  Interner names(trace.names);
  std::map<EventKey, std::vector<CallId>> records;
  std::vector<std::pair<CallId, EventKey>> waits;
  for (const ThreadPass& thread : threads) {
    const ProcessId process = trace.tasks[thread.id].process;
    for (const OverheadActivity& overhead : thread.activity.overheads_of(thread.log.thread)) {
      const Interval ran = thread.activity.ran(overhead);
      if (ran.start <= ran.end)
        trace.calls.add(
            {overhead.kind, names(thread.activity.name(overhead)), process, thread.log.thread, ran});
    }
    if (thread.spec.graph != GraphMode::none) continue;
    const std::vector<Step>& steps = thread.spec.steps;
    for (std::size_t i = 0; i < thread.jobs.size() * steps.size(); ++i) {
      const Step& step = steps[i % steps.size()];
      const std::optional<CallKind> kind = kind_of_call(call_of(step));
      if (!kind) continue;
      const CallId id =
          trace.calls.add({*kind, names(call_of(step)), process, thread.log.thread, thread.log.calls.at(i)});
      const bool on_stream =
          kind == CallKind::stream_sync || kind == CallKind::event_record || kind == CallKind::stream_wait;
      if (on_stream) trace.calls[id].stream = thread.streams[step.stream.value_or(0)];
      if (const auto* event = step.as<EventStep>()) {
        const EventKey key = event_key(event->event, thread, threads);
        if (kind == CallKind::event_record) {
          records[key].push_back(id);
        } else {
          waits.emplace_back(id, key);
        }
      }
    }
  }
  for (const auto& [wait, key] : waits) {
    const std::vector<CallId>& candidates = records[key];
    const auto after = std::ranges::lower_bound(candidates, trace.calls[wait].ran.end, {},
                                                [&](CallId id) { return trace.calls[id].ran.start; });
    if (after != candidates.begin()) trace.calls[wait].record = *(after - 1);
  }
}

}  // namespace gpuwait
