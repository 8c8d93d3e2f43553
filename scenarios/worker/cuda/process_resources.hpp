#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "os/host_clock.hpp"
#include "probes/context.hpp"
#include "probes/work_queue.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

// What lasts as long as the worker.
struct Gpu {
  Device device;
  HostClock clock;
  Context primary;
  KernelLibrary probes;
};

// An event, with how many of its recorder's jobs have recorded it.
struct CountedEvent {
  OwnedEvent event;
  std::atomic<std::size_t> jobs{0};
};

// What the task threads of one process share during a pass. They set up one after another, so nothing here
// needs a lock.
class ProcessResources {
 public:
  ProcessResources(const Gpu& gpu, const Mix& mix, const ProcessSpec& process);

  [[nodiscard]] const Gpu& gpu() const { return gpu_; }
  [[nodiscard]] const Mix& mix() const { return mix_; }
  [[nodiscard]] const ProcessSpec& process() const { return process_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  // A task with a context of its own gets a new one.
  const Context& context_for(const TaskSpec& task);
  // 0 for the primary context and its green contexts.
  [[nodiscard]] std::uint32_t number_of(const Context& context) const;
  // The context must be current.
  cudaStream_t stream_for(const StreamSpec& stream, const TaskSpec& task, const Context& context);
  int priority_in_force(const StreamSpec& stream, const TaskSpec& task);
  // The task's own if it records the event, and otherwise that of the one task that does.
  CountedEvent& event_for(const std::string& name, const TaskSpec& task, int copy);
  std::mutex& lock(const std::string& name) { return locks_[name]; }
  const KernelLibrary& library(const std::filesystem::path& file);
  WorkQueue& queue(const LaunchShape& shape, const Context& context);

  void open_queue(Nanos lifetime);
  void close_queue();

 private:
  const Gpu& gpu_;
  const Mix& mix_;
  const ProcessSpec& process_;
  std::vector<std::string> notes_;
  // Contexts are declared first, so that they are destroyed last.
  std::vector<Context> partitions_;
  std::list<Context> own_contexts_;
  std::map<std::filesystem::path, KernelLibrary> libraries_;
  std::vector<OwnedStream> streams_;
  std::map<std::string, cudaStream_t> named_streams_;
  std::map<std::tuple<std::string, std::string, int>, CountedEvent> events_;
  std::map<std::string, std::mutex> locks_;
  const Context* queue_context_ = nullptr;
  std::optional<WorkQueue> queue_;
};

}  // namespace gpuwait
