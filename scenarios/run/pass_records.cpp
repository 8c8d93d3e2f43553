#include "scenarios/run/pass_records.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "collectors/join/cupti_translator.hpp"
#include "collectors/join/join.hpp"

namespace gpuwait {
namespace {

using joining::CallRecord;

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

std::pair<std::uint32_t, Time> thread_and_middle(const CallRecord& call) {
  return {*call.thread, call.ran.start + call.ran.length() / 2};
}

// Replaces CUPTI's calls among the records with those that the threads logged, which are there without CUPTI
// too.
class LoggedCalls {
 public:
  LoggedCalls(joining::Records& records, std::span<const ThreadPass> threads)
      : records_(records), threads_(threads), traced_(std::exchange(records.calls, {})) {
    std::ranges::sort(traced_, {}, thread_and_middle);
    records.waits_may_start_before_record = true;
  }

  void add(const ThreadPass& thread) {
    const std::vector<Step>& steps = thread.spec.steps;
    // A graph's steps were captured beforehand, and each of its jobs makes one call.
    const bool graph = thread.spec.graph != GraphMode::none;
    for (std::size_t i = 0; i < thread.jobs.size() * (graph ? 1 : steps.size()); ++i) {
      const Step& step = steps[i % steps.size()];
      CallRecord call{.api = records_.api(graph ? "" : call_of(step)),
                      .thread = thread.log.thread,
                      .ran = thread.log.calls.at(i)};
      if (call.api->kind) {
        add_step(call, step, thread);
      } else if (graph || (step.is_op() && !step.is_kernel(KernelKind::persistent))) {
        add_launch(call);
      }
    }
  }

  [[nodiscard]] std::int64_t launches_not_traced() const { return launches_not_traced_; }

 private:
  // A logged launch takes the correlation of the call that CUPTI saw inside it.
  void add_launch(CallRecord call) {
    const auto inner =
        std::ranges::lower_bound(traced_, std::pair(*call.thread, call.ran.start), {}, thread_and_middle);
    if (inner == traced_.end() || thread_and_middle(*inner) > std::pair(*call.thread, call.ran.end)) {
      ++launches_not_traced_;
      return;
    }
    call.correlation = inner->correlation;
    records_.calls.push_back(call);
  }

  void add_step(CallRecord call, const Step& step, const ThreadPass& thread) {
    call.correlation = --own_correlation_;
    records_.calls.push_back(call);
    joining::Place place;
    if (joining::acts_on_stream(*call.api->kind))
      place.stream = static_cast<std::uint32_t>(thread.streams[step.stream.value_or(0)]);
    joining::SyncRecord sync{.place = records_.place_id(place), .correlation = call.correlation};
    if (const auto* event = step.as<EventStep>()) sync.event = event_number(event->event, thread);
    records_.syncs.push_back(sync);
  }

  // A name means the thread's own event, or else that of the one thread that records it.
  std::uint64_t event_number(const std::string& event, const ThreadPass& thread) {
    const auto records_it = [&](const ThreadPass& other) { return other.spec.records(event); };
    const std::ptrdiff_t recorder = records_it(thread)
                                        ? &thread - threads_.data()
                                        : std::ranges::find_if(threads_, records_it) - threads_.begin();
    return events_.try_emplace({recorder, event}, events_.size()).first->second;
  }

  joining::Records& records_;
  std::span<const ThreadPass> threads_;
  std::vector<CallRecord> traced_;  // by thread_and_middle
  std::map<std::pair<std::ptrdiff_t, std::string_view>, std::uint64_t> events_;
  std::uint32_t own_correlation_ = UINT32_MAX;  // counts down, as CUPTI's count up
  std::int64_t launches_not_traced_ = 0;
};

void add_activity(joining::Records& records, Activity activity, std::span<const ThreadPass> threads) {
  std::ranges::sort(activity.ops, {},
                    [](const GpuActivity& op) { return std::tuple(op.correlation, op.node, op.start); });
  activity.ranges.clear();
  std::erase_if(activity.overheads, [&](const OverheadActivity& overhead) {
    return std::ranges::none_of(threads,
                                [&](const ThreadPass& each) { return overhead.thread == each.log.thread; });
  });
  records.trace.ops.reserve(activity.ops.size());
  joining::CuptiTranslator(records, {}, activity.clock).add(activity);
}

std::int64_t job_ranges_missing(const Activity& activity, std::span<const ThreadPass> threads) {
  std::int64_t missing = 0;
  for (const ThreadPass& thread : threads) {
    const std::int64_t ranges =
        std::ranges::count(activity.ranges, thread.log.thread, &RangeActivity::thread);
    missing += std::max<std::int64_t>(std::ssize(thread.jobs) - ranges, 0);
  }
  return missing;
}

}  // namespace

Trace join_pass(const Activity& activity, std::span<const ThreadPass> threads) {
  joining::Records records;
  const bool traced = !activity.clock.empty();
  if (traced) add_activity(records, activity, threads);
  LoggedCalls logged(records, threads);
  for (const ThreadPass& thread : threads) logged.add(thread);
  joining::join(records);

  // The joiner's counts would include the worker's own work, such as setting up and reading the GPU's timer.
  records.trace.counters.clear();
  if (traced) {
    records.trace.counters = {{counter::records_dropped, activity.records_dropped},
                              {counter::ops_without_times, activity.ops_without_times},
                              {counter::ops_without_launch, logged.launches_not_traced()},
                              {counter::job_ranges_missing, job_ranges_missing(activity, threads)}};
  }
  return std::move(records.trace);
}

}  // namespace gpuwait
