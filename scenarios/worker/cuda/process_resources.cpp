#include "scenarios/worker/cuda/process_resources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "probes/runtime.hpp"

namespace gpuwait {

ProcessResources::ProcessResources(const Gpu& gpu, const Mix& mix, const ProcessSpec& process)
    : gpu_(gpu), mix_(mix), process_(process) {
  const auto partitioned = [&](const TaskSpec& task) {
    return task.process == process.name && !task.partition.empty();
  };
  if (std::ranges::none_of(mix.tasks, partitioned)) return;
  std::vector<std::optional<int>> sizes;
  sizes.reserve(process.partitions.size());
  for (const Partition& partition : process.partitions) sizes.push_back(partition.sms);
  partitions_ = Context::partitions(gpu.device.ordinal, sizes);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (!sizes[i] || sizes[i] == partitions_[i].sms()) continue;
    notes_.push_back(
        fmt::format("The partition {0} was granted more SMs than it asked for: {2} instead of {1}.",
                    process.partitions[i].name, sizes[i].value_or(0), partitions_[i].sms().value_or(0)));
  }
}

const Context& ProcessResources::context_for(const TaskSpec& task) {
  if (task.own_context)
    return own_contexts_.emplace_back(Context::separate(gpu_.device.ordinal, process_.setup.wait));
  if (task.partition.empty()) return gpu_.primary;
  const auto partition = std::ranges::find(process_.partitions, task.partition, &Partition::name);
  return partitions_.at(partition - process_.partitions.begin());
}

std::uint32_t ProcessResources::number_of(const Context& context) const {
  for (std::uint32_t number = 1; const Context& own : own_contexts_) {
    if (&own == &context) return number;
    ++number;
  }
  return 0;
}

int ProcessResources::priority_in_force(const StreamSpec& stream, const TaskSpec& task) {
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "reading the range of priorities");
  const int priority = std::clamp(stream.priority, highest, lowest);
  if (priority != stream.priority && stream.priority != highest_priority) {
    notes_.push_back(fmt::format("Priority {} of {} was clamped to {}: this GPU has {} (low) to {} (high).",
                                 stream.priority, task.name, priority, lowest, highest));
  }
  return priority;
}

cudaStream_t ProcessResources::stream_for(const StreamSpec& stream, const TaskSpec& task,
                                          const Context& context) {
  if (stream.kind == StreamKind::legacy_default) return cudaStreamLegacy;
  if (stream.kind == StreamKind::per_thread) return cudaStreamPerThread;
  cudaStream_t& handle = named_streams_[stream.shared_name];
  if (handle == nullptr || stream.shared_name.empty()) {
    const bool blocking = stream.kind == StreamKind::blocking;
    handle = streams_.emplace_back(context.make_stream(priority_in_force(stream, task), blocking)).get();
  }
  return handle;
}

CountedEvent& ProcessResources::event_for(const std::string& name, const TaskSpec& task, int copy) {
  if (task.records(name)) return events_[{name, task.name, copy}];
  const auto recorder = std::ranges::find_if(mix_.tasks, [&](const TaskSpec& other) {
    return other.process == process_.name && other.records(name);
  });
  return events_[{name, recorder->name, 0}];
}

const KernelLibrary& ProcessResources::library(const std::filesystem::path& file) {
  if (!libraries_.contains(file)) libraries_.emplace(file, KernelLibrary::from_file(file));
  return libraries_.at(file);
}

WorkQueue& ProcessResources::queue(const LaunchShape& shape, const Context& context) {
  if (queue_) return *queue_;
  queue_context_ = &context;
  return queue_.emplace(gpu_.probes, shape, context.make_stream(0, false));
}

void ProcessResources::open_queue(Nanos lifetime) {
  if (!queue_) return;
  queue_context_->make_current();
  queue_->open(lifetime);
  gpu_.primary.make_current();
}

void ProcessResources::close_queue() {
  if (queue_) queue_->close();
}

}  // namespace gpuwait
