#include "reports/explain/remedies.hpp"

#include <fmt/format.h>

#include "analysis/device/residency.hpp"
#include "analysis/device/throttling.hpp"
#include "analysis/frameworks.hpp"
#include "analysis/graph/graph.hpp"
#include "analysis/jobs/thread_groups.hpp"
#include "reports/document/short_name.hpp"
#include "text/units.hpp"
#include "trace/call_names.hpp"

namespace gpuwait {
namespace {

double waves_of(const Trace& trace, const Op& op) {
  return footprint_of(trace, op).value_or(Footprint{}).waves;
}

std::string block_time(const TraceIndex& index, const Op& op) {
  const auto executing = static_cast<double>(index.timed_executing(op).value_or(op.ran.length()).count());
  return format_value(executing / waves_of(index.trace(), op), Unit::nanoseconds);
}

bool is_across_processes(const Trace& trace, const Instance& instance) {
  const Op* blocker = instance.wait.blocker;
  return blocker == nullptr ||
         trace.streams[blocker->stream].process != trace.streams[instance.op->stream].process;
}

bool is_in_sync_call(const Trace& trace, const Wait& wait) {
  const Call* call = call_at(trace, wait.host_blocker.value());
  return call != nullptr && is_sync(call->kind);
}

// A program's thread, with those that it hands over to, mostly launches work that builds on its earlier work.
bool may_need_blocker(const Analysis& analysis, const Instance& instance) {
  const Op* blocker = instance.wait.blocker;
  if (blocker == nullptr || instance.op->task) return false;
  const auto group_of = [&](const Op& op) {
    return analysis.thread_groups().group_of(thread_of(analysis.trace(), op));
  };
  return !blocker->launch || group_of(*blocker) == group_of(*instance.op);
}

std::string with_scenario(std::string_view advice, std::string_view scenario) {
  return fmt::format("{} (gpuwait run {})", advice, scenario);
}

std::string room_needed(const Trace& trace, const Op& op) {
  const Shape shape = op.shape ? trace.shapes[*op.shape] : Shape{};
  if (shape.cooperative) return "; a cooperative grid needs room for all its blocks at once";
  return shape.cluster > 1
             ? fmt::format("; a cluster needs room on {} neighbouring SMs at once", shape.cluster)
             : "";
}

bool is_others_load(const Trace& trace, const Instance& instance) {
  const Call* load = instance.wait.host_blocker ? call_at(trace, *instance.wait.host_blocker) : nullptr;
  return load != nullptr && instance.wait.phase == Phase::queued &&
         load->ran.start < outstanding_from(*instance.op);
}

std::string throttle_phrase(const Slowdown& slowdown) {
  constexpr std::array reasons{"", ", at its power limit", ", because it was too hot",
                               ", by a hardware slowdown", ""};
  return fmt::format("while the GPU held its SM clock down ({} MHz in place of {}){}{}",
                     format_count(slowdown.megahertz), format_count(slowdown.full_megahertz),
                     reasons.at(index_of(slowdown.why)),
                     slowdown.is_compared ? "" : "; a kernel that is bound by memory loses less than this");
}

std::string remedy_for_throttle(Throttle why) {
  if (why == Throttle::power)
    return "a higher power limit, if `nvidia-smi -q -d POWER` shows room for one. Dense matrix work often "
           "runs at the limit, and then the program has nothing to fix";
  if (why == Throttle::heat) return "better cooling; `nvidia-smi -q -d TEMPERATURE` shows the limits";
  return "`nvidia-smi -q -d PERFORMANCE` while it runs, which says what lowers the clock";
}

std::string remedy_for_room(const Trace& trace, const Instance& instance) {
  const Op* blocker = instance.wait.blocker;
  if (instance.op->shape && trace.shapes[*instance.op->shape].cooperative)
    return "a cooperative grid small enough to fit beside that work, or shorter blocks in that work";
  if (blocker != nullptr && is_across_processes(trace, instance)) {
    return with_scenario("shorter blocks in the other MPS client, or a limit on its share of the threads",
                         "mps");
  }
  if (blocker != nullptr && waves_of(trace, *blocker) == 1) {
    return with_scenario("the blocker as many short blocks", "grid-stride") +
           with_scenario(", or leave a few SMs free", "full-gpu") + "; priority alone evicts nothing";
  }
  return with_scenario("shorter blocks, or SMs of its own", "green-partition");
}

}  // namespace

std::string readable_label(const Trace& trace, const Op& op) { return short_name(label_of(trace, op)); }

std::string shared_stream_name(const Trace& trace, const Instance& queued) {
  const Stream& stream = trace.streams[queued.op->stream];
  return "the shared stream " + (stream.number ? std::to_string(*stream.number) : stream.name);
}

std::string cause_phrase(const Analysis& analysis, const Instance& instance) {
  const TraceIndex& index = analysis.index();
  const Trace& trace = index.trace();
  const Wait& wait = instance.wait;
  const Op* op = wait.blocker;
  const std::string blocker = op == nullptr ? "" : readable_label(trace, *op);
  const auto behind = [&](std::string_view before, std::string_view after) {
    return op == nullptr ? std::string(wait.detail) : fmt::format("{} {}{}", before, blocker, after);
  };
  switch (wait.cause) {
    case Cause::launch:
      return "the ordinary cost of a launch";
    case Cause::stream_order:
      if (op != nullptr && op->is_migration) return "behind a prefetch of managed memory in its stream";
      if (is_in_shared_stream(analysis.waits(), analysis.graph(), instance))
        return behind("behind",
                      " in " + shared_stream_name(trace, instance) + ", to which several streams hand work");
      return behind("behind", instance.op->in_graph ? " in its stream or graph" : " in the same stream");
    case Cause::event_wait:
      return behind("for an event that was recorded after", "");
    case Cause::default_stream:
      return behind("behind", ", because the legacy default stream and blocking streams take turns");
    case Cause::channel:
      return behind("behind", " of another stream, which was blocked in the same hardware queue");
    case Cause::sm_full:
      return op == nullptr ? ""
                           : behind("behind blocks of", " that run for " + block_time(index, *op) +
                                                            " and are never evicted" +
                                                            room_needed(trace, *instance.op));
    case Cause::dispatch_order:
      return behind("behind", ", which has the same priority and still had blocks to place");
    case Cause::outranked:
      return wait.phase == Phase::running
                 ? behind("after its start, placing no block while", " of higher priority had the SMs")
                 : behind("behind", ", which has a higher priority and still had blocks to place");
    case Cause::carveout:
      return behind("since the SMs had room but were set to the shared-memory split of", "");
    case Cause::kernel_limit:
      return behind("while the GPU ran as many kernels as it can, such as", "");
    case Cause::copy_engine:
      return behind("behind", (op != nullptr && op->bytes ? " (" + format_bytes(*op->bytes) + ")" : "") +
                                  " of another stream");
    case Cause::module_load:
      return behind(is_others_load(trace, instance) ? "because loading another kernel's code had to wait for"
                                                    : "because loading its code had to wait for",
                    " to end");
    case Cause::launch_queue:
      return "inside a launch call, for " + std::string(wait.detail);
    case Cause::time_slice:
      if (op == nullptr) return "while the GPU was with another context, or switching";
      return fmt::format("while {} of process {} had its turn on the GPU", blocker,
                         trace.processes[trace.streams[op->stream].process].name);
    case Cause::host_sync:
      return behind(fmt::format("while its thread sat in {}, waiting for", wait.detail), "");
    case Cause::host_busy:
      return wait.host_blocker ? "while its thread was in " + std::string(wait.detail)
                               : "while its thread did something else";
    case Cause::host_function:
      return "for a host function that comes before it in its stream or graph";
    case Cause::memory_wait:
      return "behind a wait for a value in memory or a semaphore, in its stream or graph";
    case Cause::page_fault:
      return "for pages of managed memory to reach the GPU";
    case Cause::throttled:
      return throttle_phrase(analysis.throttling().of(*instance.op).value());
    case Cause::profiler:
      return "for the tracing itself";
    case Cause::unknown:
      break;
  }
  return op == nullptr ? std::string(wait.detail) : fmt::format("behind {}; {}", blocker, wait.detail);
}

std::string remedy_for_call(const Trace& trace, Maybe<NodeId> node) {
  const Call* call = node ? call_at(trace, *node) : nullptr;
  if (call != nullptr && is_pinning_call(trace.names[call->name]))
    return "pinning a few buffers once, and copying each batch into one of them, in place of pinning memory "
           "anew";
  switch (call == nullptr ? CallKind::profiler : call->kind) {
    case CallKind::pool:
      return "letting the pool keep its memory: raise its cudaMemPoolAttrReleaseThreshold, and grow it at "
             "start-up";
    case CallKind::graph_build:
      return "instantiating each graph once, and changing its arguments with cudaGraphExecUpdate";
    case CallKind::mapping:
      return "keeping that memory, array or handle from one job to the next, in place of making or mapping "
             "it anew";
    case CallKind::other:
      return "making that call less often. It may be loading code, or waiting for a lock that another thread "
             "holds";
    case CallKind::setup:
      return "making that call once, outside the loop";
    case CallKind::prefetch:
      return "keeping the pages on the GPU, or prefetching the next job's on a second stream";
    case CallKind::poll:
      return "cudaStreamWaitEvent in place of polling, if only the GPU needs the result";
    default:
      return "";
  }
}

std::string remedy_for(const Analysis& analysis, const Instance& instance) {
  const Trace& trace = analysis.trace();
  const Wait& wait = instance.wait;
  if (std::string own = remedy_for_call(trace, wait.host_blocker); !own.empty()) return own;
  // What follows a collective needs its result. Whether a rank was late is for the job's path to say.
  if (wait.blocker != nullptr && is_collective(trace.names[wait.blocker->name]) &&
      (wait.cause == Cause::event_wait || wait.cause == Cause::stream_order))
    return "";
  switch (wait.cause) {
    case Cause::host_function:
      return "a shorter host function, or one on a stream of its own if the work after it does not need it";
    case Cause::memory_wait:
      return "writing the value sooner, or putting the work that does not need it before the wait";
    case Cause::page_fault:
      return std::string(remedy_in(framework_of(trace), Reason::page_fault));
    case Cause::throttled:
      return remedy_for_throttle(analysis.throttling().of(*instance.op).value().why);
    case Cause::stream_order:
      if (wait.blocker != nullptr && wait.blocker->is_migration) return "";
      if (is_in_shared_stream(analysis.waits(), analysis.graph(), instance))
        return std::string(shared_stream_remedy);
      return may_need_blocker(analysis, instance)
                 ? ""
                 : with_scenario("a stream of its own, if it needs nothing of that work", "shared-stream");
    case Cause::event_wait:
      return "recording the event sooner, or waiting for it later, if the work does not need all that comes "
             "before it";
    case Cause::default_stream:
      if (wait.confidence == Confidence::inferred && may_need_blocker(analysis, instance)) return "";
      return with_scenario(
          "non-blocking streams, or a per-thread default stream, with an event wherever one needs another's "
          "result",
          "default-stream");
    case Cause::channel:
      return with_scenario("CUDA_DEVICE_MAX_CONNECTIONS=32, or fewer streams with a backlog", "channels");
    case Cause::sm_full:
      return remedy_for_room(trace, instance);
    case Cause::dispatch_order:
      if (instance.op->in_graph)
        return with_scenario("a higher priority, and cudaGraphInstantiateFlagUseNodePriority",
                             "graph-priority");
      return with_scenario("a stream of higher priority, after which it waits for one block only",
                           is_across_processes(trace, instance) ? "mps" : "priority-latency");
    case Cause::outranked:
      return with_scenario("a priority above the blocker's, if this is the more urgent work",
                           "priority-order");
    case Cause::carveout:
      return with_scenario("the same cudaFuncAttributePreferredSharedMemoryCarveout for both kernels",
                           "headroom");
    case Cause::kernel_limit:
      return with_scenario("fusing the small kernels into one", "fused-tasks");
    case Cause::copy_engine:
      return with_scenario(
          "sending the long copy in chunks, each when the last has ended; copies have no priority",
          "priority-copies");
    case Cause::module_load:
      return with_scenario("CUDA_MODULE_LOADING=EAGER, or one launch of each kernel at start-up",
                           "lazy-loading");
    case Cause::launch_queue:
      return wait.blocker != nullptr
                 ? with_scenario("a bound on the launches in flight", "launch-queue")
                 : with_scenario("allocating and loading before the work starts, or cudaMallocAsync",
                                 "hidden-sync");
    case Cause::time_slice:
      return with_scenario(is_across_processes(trace, instance)
                               ? "one process, or MPS; priority does not reach across processes"
                               : "one context for all threads",
                           is_across_processes(trace, instance) ? "mps" : "host-threads");
    case Cause::host_sync:
      return is_in_sync_call(trace, wait)
                 ? with_scenario("launching the next work before the sync", "host-late")
                 : with_scenario("cudaMallocAsync and cudaFreeAsync, pinned memory and async copies",
                                 "hidden-sync");
    case Cause::host_busy:
      return with_scenario("launching a step ahead, or a graph", "host-late");
    case Cause::profiler:
      return "leaving the first launches out, since this wait is gone when nothing is traced";
    case Cause::launch:
    case Cause::unknown:
      break;
  }
  return "";
}

}  // namespace gpuwait
