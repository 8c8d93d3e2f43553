#include "scenarios/worker/cuda/task_steps.hpp"

#include <algorithm>
#include <limits>
#include <thread>

#include "probes/runtime.hpp"

namespace gpuwait {
namespace {

void work_for(Nanos time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) {
  }
}

}  // namespace

TaskSteps::TaskSteps(const TaskSpec& task, int copy, ProcessResources& process, const Context& context,
                     std::size_t jobs, const std::atomic<bool>& stop)
    : task_(task), process_(process), stop_(stop), batches_(task.in_flight) {
  for (const StreamSpec& stream : task.streams) streams_.push_back(process.stream_for(stream, task, context));
  allocate_scratch();
  prepared_.reserve(task.steps.size());
  for (const Step& step : task.steps) prepare(step, copy, context, jobs);
  held_.reserve(limit::nesting + 1);
}

void TaskSteps::allocate_scratch() {
  std::int64_t device = 0;
  std::int64_t second_device = 0;
  std::int64_t pinned = 0;
  std::int64_t pageable = 0;
  for (const Step& step : task_.steps) {
    if (step.is_kernel(KernelKind::memory)) device = std::max(device, step.as<KernelStep>()->amount);
    if (const auto* set = step.as<MemsetStep>()) device = std::max(device, set->bytes);
    if (const auto* copy = step.as<CopyStep>()) {
      std::int64_t& host = copy->pinned ? pinned : pageable;
      std::int64_t& other = copy->direction == CopyStep::Direction::on_device ? second_device : host;
      device = std::max(device, copy->offset + copy->bytes);
      other = std::max(other, copy->offset + copy->bytes);
    }
  }
  if (device > 0) scratch_.device = make_device_memory<char>(device);
  if (second_device > 0) scratch_.second_device = make_device_memory<char>(second_device);
  if (pinned > 0) scratch_.pinned = make_pinned_memory<char>(pinned);
  scratch_.pageable.resize(pageable);
}

void TaskSteps::prepare(const Step& step, int copy, const Context& context, std::size_t jobs) {
  Prepared& prepared = prepared_.emplace_back();
  StepLog& layout = layout_.emplace_back();
  if (step.as<KernelStep>() != nullptr) {
    const KernelCall& kernel = prepared.kernel.emplace(step, process_, context, scratch_, jobs);
    if (step.is_kernel(KernelKind::persistent)) queue_ = &process_.queue(kernel.fitted().shape, context);
    if (!kernel.probed()) return;
    layout = {
        .probe = ops_per_job_, .first_block = static_cast<u32>(blocks_per_job_), .shape = kernel.shape()};
    prepared.site = kernel.site(ops_per_job_++, layout.first_block);
    blocks_per_job_ += volume(layout.shape.grid);
  } else if (const auto* event = step.as<EventStep>()) {
    prepared.event = &process_.event_for(event->event, task_, copy);
    if (event->use != EventStep::Use::record || prepared.event->event) return;
    prepared.event->event = make_event(process_.process().setup.wait == WaitMode::blocking);
    recorded_.push_back(prepared.event);
  } else if (const auto* lock = step.as<LockStep>()) {
    prepared.lock = &process_.lock(lock->lock);
  } else if (const auto* memory = step.as<AllocationStep>()) {
    allocations_[memory->buffer] = nullptr;
  }
}

void TaskSteps::rehearse(const ProbeArgs& probe) {
  for (std::size_t index = 0; index < task_.steps.size(); ++index) {
    const Step& step = task_.steps[index];
    if (std::optional<KernelCall>& kernel = prepared_[index].kernel) {
      kernel->rehearse(probe, streams_[step.stream.value_or(0)]);
    } else if (step.is_op() || step.as<AllocationStep>() != nullptr) {
      perform(index, 0, probe);
    }
  }
  check(cudaDeviceSynchronize(), "trying the task's steps out");
}

void TaskSteps::perform(std::size_t step, std::size_t job, const ProbeArgs& probe) {
  const std::optional<std::size_t> stream = task_.steps[step].stream;
  const Call call{.prepared = prepared_[step],
                  .job = job,
                  .probe = probe,
                  .stream = stream ? streams_[*stream] : nullptr,
                  .urgent = stream && task_.streams[*stream].priority < 0};
  std::visit([&, this](const auto& action) { this->act(action, call); }, task_.steps[step].action);
}

void TaskSteps::act(const KernelStep& kernel, const Call& call) {
  if (kernel.kind == KernelKind::persistent) {
    batches_[call.job % batches_.size()].push_back(
        queue_->submit(call.urgent, call.probe, kernel.item_times));
  } else {
    call.prepared.kernel.value().launch(call.probe, call.job, call.stream);
  }
}

void TaskSteps::act(const CopyStep& copy, const Call& call) {
  char* host = copy.pinned ? scratch_.pinned.get() : scratch_.pageable.data();
  char* to = scratch_.device.get();
  char* from = host;
  cudaMemcpyKind kind = cudaMemcpyHostToDevice;
  if (copy.direction == CopyStep::Direction::to_host) {
    std::swap(to, from);
    kind = cudaMemcpyDeviceToHost;
  } else if (copy.direction == CopyStep::Direction::on_device) {
    from = scratch_.second_device.get();
    kind = cudaMemcpyDeviceToDevice;
  }
  to += copy.offset;
  from += copy.offset;
  check(copy.async ? cudaMemcpyAsync(to, from, copy.bytes, kind, call.stream)
                   : cudaMemcpy(to, from, copy.bytes, kind),
        "copying");
}

void TaskSteps::act(const MemsetStep& set, const Call& call) const {
  check(cudaMemsetAsync(scratch_.device.get(), 0, set.bytes, call.stream), "setting memory");
}

void TaskSteps::act(const EventStep& event, const Call& call) {
  CountedEvent& counted = *call.prepared.event;
  if (event.use == EventStep::Use::record) {
    check(cudaEventRecord(counted.event.get(), call.stream), "recording an event");
    counted.jobs = call.job + 1;
    return;
  }
  // To CUDA an event that has not been recorded yet has already happened.
  while (counted.jobs <= call.job && !stop_) std::this_thread::yield();
  check(event.use == EventStep::Use::wait ? cudaStreamWaitEvent(call.stream, counted.event.get())
                                          : cudaEventSynchronize(counted.event.get()),
        "waiting for an event");
}

void TaskSteps::act(const SyncStep& sync, const Call& call) {
  check(sync.device ? cudaDeviceSynchronize() : cudaStreamSynchronize(call.stream), "waiting for the GPU");
}

void TaskSteps::act(const AllocationStep& memory, const Call& call) {
  void*& address = allocations_.at(memory.buffer);
  if (memory.bytes) {
    check(memory.async ? cudaMallocAsync(&address, *memory.bytes, call.stream)
                       : cudaMalloc(&address, *memory.bytes),
          "allocating");
  } else {
    check(memory.async ? cudaFreeAsync(address, call.stream) : cudaFree(address), "freeing");
  }
}

void TaskSteps::act(const HostTimeStep& host, const Call& call) {
  if (host.kind == HostTimeStep::Kind::work) {
    work_for(host.time);
  } else if (host.kind == HostTimeStep::Kind::sleep) {
    std::this_thread::sleep_for(host.time);
  } else {
    const cudaHostFn_t function = [](void* time) { work_for(*static_cast<const Nanos*>(time)); };
    check(cudaLaunchHostFunc(call.stream, function, const_cast<Nanos*>(&host.time)),
          "queuing a host function");
  }
}

void TaskSteps::act(const LockStep& lock, const Call& call) {
  if (lock.take) {
    held_.emplace_back(*call.prepared.lock);
  } else {
    held_.pop_back();
  }
}

void TaskSteps::act(const ContextStep& /*step*/, const Call& /*call*/) {
  Context::separate(process_.gpu().device.ordinal, WaitMode::spin);
}

bool TaskSteps::items_done(std::size_t job) {
  std::vector<WorkQueue::Batch>& batches = batches_[job % batches_.size()];
  while (!batches.empty() && queue_->finished(batches.back())) batches.pop_back();
  return batches.empty();
}

void TaskSteps::leave() {
  held_.clear();
  for (CountedEvent* event : recorded_) event->jobs = std::numeric_limits<std::size_t>::max();
}

}  // namespace gpuwait
