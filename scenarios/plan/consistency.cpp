#include <fmt/format.h>

#include <algorithm>

#include "scenarios/plan/plan.hpp"
#include "text/error.hpp"
#include "text/spelling.hpp"

namespace gpuwait {
namespace {

void check_buffers(const TaskSpec& task) {
  std::map<std::string, const Step*> held;
  for (const Step& step : task.steps) {
    const auto* memory = step.as<AllocationStep>();
    if (memory == nullptr) continue;
    if (memory->bytes && !held.emplace(memory->buffer, &step).second) {
      refuse(step.place,
             fmt::format("\"{}\" is allocated again before it is freed; add a free", memory->buffer));
    }
    if (!memory->bytes && held.erase(memory->buffer) == 0) {
      refuse(step.place, fmt::format("free = \"{}\" has no malloc before it; add one", memory->buffer));
    }
  }
  if (held.empty()) return;
  const auto& [name, step] = *held.begin();
  refuse(step->place, fmt::format(R"(every job would leak "{0}"; add {{ free = "{0}" }})", name));
}

bool can_be_captured(const Step& step, const std::set<std::string>& own_events) {
  if (const auto* kernel = step.as<KernelStep>())
    return !kernel->cold && kernel->kind != KernelKind::persistent;
  if (const auto* copy = step.as<CopyStep>()) return copy->async && copy->pinned;
  if (const auto* event = step.as<EventStep>()) return step.stream && own_events.contains(event->event);
  if (step.as<HostTimeStep>() != nullptr) return step.stream.has_value();
  return step.as<MemsetStep>() != nullptr;
}

void check_graph(const TaskSpec& task) {
  const std::set<std::string> own_events = task.recorded_events();
  for (const Step& step : task.steps) {
    if (can_be_captured(step, own_events)) continue;
    refuse(step.place,
           fmt::format("a graph cannot hold this {}; it takes kernels that are not cold or persistent, "
                       "async pinned copies, memsets, host functions and the task's own events",
                       describe(step)));
  }
  for (const StreamSpec& stream : task.streams) {
    if (stream.shared_name.empty()) continue;
    refuse(task.place, fmt::format("a graph cannot be captured from the stream \"{}\"; use numbered ones",
                                   stream.shared_name));
  }
}

void check_partition(const TaskSpec& task, const ProcessSpec& process) {
  std::vector<std::string> names;
  names.reserve(process.partitions.size());
  for (const Partition& partition : process.partitions) names.push_back(partition.name);
  if (std::ranges::find(names, task.partition) == names.end()) {
    refuse(task.place, fmt::format(R"(partition = "{}" is not among the partitions of [[process]] "{}"; {})",
                                   task.partition, process.name, suggest(task.partition, names)));
  }
  if (std::ranges::any_of(task.streams,
                          [](const auto& stream) { return stream.kind != StreamKind::non_blocking; })) {
    refuse(task.place,
           "a partition has only non-blocking streams; remove stream_kind, default streams and copies with "
           "async = false");
  }
}

void check_cold(const TaskSpec& task, const Timing& timing) {
  std::int64_t launches = 0;
  for (const Step& step : task.steps) {
    if (step.as<KernelStep>() == nullptr || !step.as<KernelStep>()->cold) continue;
    launches += timing.rounds;
    if (launches > 0 && launches <= limit::cold_launches) continue;
    refuse(step.place, fmt::format("cold = true needs a new copy of the kernel for each launch; use rounds, "
                                   "with at most {} such launches in all",
                                   limit::cold_launches));
  }
}

// A named stream is one object, so all who name it must mean the same thing.
void check_shared_streams(const Mix& mix) {
  std::map<std::pair<std::string, std::string>, std::pair<const TaskSpec*, const StreamSpec*>> first_users;
  for (const TaskSpec& task : mix.tasks) {
    for (const StreamSpec& stream : task.streams) {
      if (stream.shared_name.empty() || stream.kind == StreamKind::legacy_default || task.own_context)
        continue;
      const auto [other, theirs] =
          first_users.try_emplace({task.process, stream.shared_name}, &task, &stream).first->second;
      if (*theirs == stream && other->partition == task.partition) continue;
      refuse(task.place,
             fmt::format("the stream \"{}\" has another priority, stream_kind or partition in task "
                         "\"{}\"; a stream has one of each, so make them agree",
                         stream.shared_name, other->name));
    }
    const auto named = [](const StreamSpec& stream) {
      return !stream.shared_name.empty() && stream.kind != StreamKind::legacy_default;
    };
    if (task.own_context && std::ranges::any_of(task.streams, named)) {
      refuse(task.place,
             "a task with a context of its own cannot share a stream; number its streams instead");
    }
  }
}

void check_persistent_kernels(const Mix& mix) {
  std::map<std::string, std::pair<const TaskSpec*, const KernelStep*>> first_users;
  for (const TaskSpec& task : mix.tasks) {
    for (const Step& step : task.steps) {
      if (!step.is_kernel(KernelKind::persistent)) continue;
      const KernelStep& kernel = *step.as<KernelStep>();
      const auto [other, theirs] = first_users.try_emplace(task.process, &task, &kernel).first->second;
      if (task.own_context || other->partition != task.partition || theirs->grid != kernel.grid ||
          theirs->block != kernel.block) {
        refuse(step.place,
               "a process has one persistent kernel; give all its steps the same blocks, threads "
               "and partition, and no context of their own");
      }
    }
  }
}

}  // namespace

void check_consistency(const Mix& mix) {
  for (const TaskSpec& task : mix.tasks) {
    check_buffers(task);
    check_cold(task, mix.timing);
    if (task.graph != GraphMode::none) check_graph(task);
    if (!task.partition.empty()) check_partition(task, mix.process_of(task));
  }
  check_shared_streams(mix);
  check_persistent_kernels(mix);
}

}  // namespace gpuwait
