#include "scenarios/worker/cuda/cuda_task.hpp"

#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>

#include "os/thread_id.hpp"
#include "probes/runtime.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

// The task's steps as one graph, already uploaded. Its other streams fork from the first and join it again.
OwnedGraphExec capture_graph(const TaskSpec& task, TaskSteps& steps, const ProbeLog& log) {
  constexpr std::string_view doing = "capturing a graph";
  cudaStream_t first = steps.streams().front();
  const auto others = std::span(steps.streams()).subspan(1);
  const OwnedEvent link = make_event();
  const auto order = [&](cudaStream_t earlier, cudaStream_t later) {
    check(cudaEventRecord(link.get(), earlier), doing);
    check(cudaStreamWaitEvent(later, link.get()), doing);
  };

  check(cudaStreamBeginCapture(first, cudaStreamCaptureModeThreadLocal), doing);
  for (cudaStream_t other : others) order(first, other);
  for (std::size_t step = 0; step < task.steps.size(); ++step)
    steps.perform(step, 0, log.graph_args(steps.site(step)));
  for (cudaStream_t other : others) order(other, first);
  cudaGraph_t captured = nullptr;
  check(cudaStreamEndCapture(first, &captured), doing);
  const OwnedGraph graph(captured);

  cudaGraphExec_t instance = nullptr;
  const bool node_priorities = task.graph == GraphMode::node_priorities;
  check(cudaGraphInstantiate(&instance, captured,
                             node_priorities ? cudaGraphInstantiateFlagUseNodePriority : 0),
        doing);
  OwnedGraphExec executable(instance);
  check(cudaGraphUpload(instance, first), doing);
  check(cudaStreamSynchronize(first), doing);
  return executable;
}

// What one process may log in a pass, and how many of a task's blocks go into the trace.
constexpr std::size_t most_calls = 12'000'000;
constexpr std::int64_t most_blocks_logged = 8'000'000;
constexpr std::int64_t most_blocks_kept = 100'000;

const Context& entered(const Context* context) {
  context->make_current();
  return *context;
}

std::size_t job_capacity(const TaskSpec& task, const CudaTask::Setting& setting) {
  const std::size_t affordable = std::max<std::size_t>(most_calls / setting.threads / task.steps.size(), 2);
  return std::min(most_jobs(task, setting.pass, setting.cool_down), affordable);
}

}  // namespace

CudaTask::CudaTask(const Setting& setting, ProcessResources& process, const std::atomic<bool>& stop)
    : setting_(setting),
      task_(process.mix().tasks[setting.task]),
      clock_(process.gpu().clock),
      stop_(stop),
      context_(entered(&process.context_for(task_))),
      calls_per_job_(task_.graph == GraphMode::none ? task_.steps.size() : 1),
      steps_(task_, setting.copy, process, context_, job_capacity(task_, setting), stop),
      probes_(log_size(), setting.timeout),
      slots_(probes_.size().block_slots, capacity(), task_.graph != GraphMode::none),
      ranges_(task_.in_flight),
      log_{.task = static_cast<std::uint32_t>(setting.task),
           .copy = static_cast<std::uint32_t>(setting.copy),
           .thread = static_cast<std::uint32_t>(own_thread_id()),
           .context = process.number_of(context_),
           .partition_sms = context_.sms(),
           .steps = steps_.layout(),
           .calls = std::vector<Interval>(capacity() * calls_per_job_)} {
  for (const StreamSpec& stream : task_.streams) {
    // A plain graph runs every node at the priority of the stream that it is launched into.
    log_.priorities.push_back(
        process.priority_in_force(task_.graph == GraphMode::plain ? task_.streams.front() : stream, task_));
  }
  steps_.rehearse(probes_.rehearsal_args());
  if (task_.graph != GraphMode::none) {
    graph_ = capture_graph(task_, steps_, probes_);
    busy_streams_ = {steps_.streams().front()};
  }
  for (const Step& step : task_.steps) {
    if (graph_ || !step.stream || step.is_kernel(KernelKind::persistent)) continue;
    cudaStream_t stream = steps_.streams()[*step.stream];
    std::erase(busy_streams_, stream);
    if (step.as<SyncStep>() == nullptr) busy_streams_.push_back(stream);
  }
  for (std::size_t i = 0; task_.in_flight > 1 && i < task_.in_flight * busy_streams_.size(); ++i) {
    end_events_.push_back(make_event(process.process().setup.wait == WaitMode::blocking));
  }
  // NVTX finds its tool at the first call, and CUPTI gives the thread a buffer.
  nvtxMarkA("ready");
}

LogSize CudaTask::log_size() const {
  LogSize size{.jobs = static_cast<u32>(job_capacity(task_, setting_)), .ops_per_job = steps_.ops_per_job()};
  // Enough for a switch of context every 250 µs, seen by a kernel on each stream.
  const std::int64_t gaps = (setting_.timeout / 250us) * std::ssize(task_.streams);
  size.gaps = static_cast<u32>(std::clamp<std::int64_t>(gaps, 1 << 16, 1 << 20));
  const std::int64_t blocks = steps_.blocks_per_job();
  const std::int64_t fewest_slots = task_.in_flight + 2;
  if (blocks == 0 || blocks * fewest_slots > most_blocks_logged) return size;
  size.blocks_per_job = static_cast<u32>(blocks);
  size.block_slots = static_cast<u32>(std::min<std::int64_t>(
      std::max(most_blocks_logged / setting_.threads / blocks, fewest_slots), size.jobs));
  return size;
}

void CudaTask::enter(std::size_t step, Time now) {
  step_.store(step, std::memory_order_relaxed);
  since_.store(now, std::memory_order_relaxed);
}

std::span<const OwnedEvent> CudaTask::end_events(std::size_t job) const {
  if (end_events_.empty()) return {};
  return std::span(end_events_).subspan(job % task_.in_flight * busy_streams_.size(), busy_streams_.size());
}

void CudaTask::launch(std::size_t job) {
  ranges_[job % ranges_.size()] = nvtxRangeStartA(task_.name.c_str());
  const u32 slot = slots_.take(job);
  for (std::size_t step = 0; step < calls_per_job_; ++step) {
    const ProbeArgs probe = probes_.args(steps_.site(step), static_cast<u32>(job), slot);
    Interval& call = log_.calls[(job * calls_per_job_) + step];
    call.start = clock_.now();
    enter(step, call.start);
    if (graph_) {
      check(cudaGraphLaunch(graph_.get(), busy_streams_.front()), "launching a graph");
    } else {
      steps_.perform(step, job, probe);
    }
    call.end = clock_.now();
  }
  for (auto stream = busy_streams_.begin(); const OwnedEvent& event : end_events(job)) {
    check(cudaEventRecord(event.get(), *stream++), "marking a job's end");
  }
  enter(calls_per_job_, Time::max());
}

bool CudaTask::has_ended(std::size_t job) {
  const auto reached = [](const OwnedEvent& event) {
    return cudaEventQuery(event.get()) != cudaErrorNotReady;
  };
  return steps_.items_done(job) && std::ranges::all_of(end_events(job), reached);
}

void CudaTask::wait_for(std::size_t job) {
  enter(calls_per_job_, clock_.now());
  while (!steps_.items_done(job) && !stop_) {
  }
  for (const OwnedEvent& event : end_events(job))
    check(cudaEventSynchronize(event.get()), "waiting for a job");
  if (end_events_.empty()) {
    for (cudaStream_t stream : busy_streams_) check(cudaStreamSynchronize(stream), "waiting for a job");
  }
  enter(calls_per_job_, Time::max());
}

void CudaTask::retire(std::size_t job, const JobLog& log) {
  nvtxRangeEnd(ranges_[job % ranges_.size()]);
  slots_.retire(job, log);
}

void CudaTask::finish(PacedJobs jobs) {
  steps_.leave();
  since_ = Time::max();
  log_.calls.resize(jobs.jobs.size() * calls_per_job_);
  log_.paced = std::move(jobs);
}

std::string CudaTask::doing() const {
  const std::size_t step = step_;
  if (step >= calls_per_job_) {
    return fmt::format("{}: the wait for the end of its job, whose last step is a {}",
                       task_.steps.back().place, describe(task_.steps.back()));
  }
  if (graph_) return task_.place + ": the launch of its graph";
  return fmt::format("{}: this {}", task_.steps[step].place, describe(task_.steps[step]));
}

bool CudaTask::is_stuck() const { return since_.load() < clock_.now() - setting_.timeout; }

void CudaTask::stop_kernels() const {
  context_.make_current();
  probes_.stop();
}

void CudaTask::download_probes() {
  log_.probes = probes_.read_ops(static_cast<u32>(log_.paced.jobs.size()));
  log_.gaps = probes_.read_gaps();
  log_.gaps_dropped = probes_.gaps_dropped();
}

void CudaTask::download_blocks(std::size_t job) {
  const std::optional<u32> slot = slots_.slot_of(job);
  const bool enough =
      log_.blocks.size() >= 2 && std::ssize(log_.blocks) * steps_.blocks_per_job() >= most_blocks_kept;
  if (!slot || enough || std::ranges::find(log_.blocks, job, &JobBlocks::job) != log_.blocks.end()) return;
  log_.blocks.push_back({.job = static_cast<u32>(job), .blocks = probes_.read_blocks(*slot)});
}

}  // namespace gpuwait
