#pragma once

#include <cupti_callbacks.h>

#include <mutex>

#include "collectors/cupti/activity.hpp"

namespace gpuwait {

// Notes what only the arguments of a call can tell: a graph's edges, the priority of one launch, and the
// stream of a host function, a memory wait or a prefetch. It runs on the program's threads, inside those
// calls.
class CallWatcher {
 public:
  // Takes the process's one subscription to CUPTI's callbacks. Throws a RunError if another tool has it. The
  // object must never be destroyed.
  void subscribe();
  void start() const;
  // Leaves the subscription to the program's own profiler. From then on nothing more is noted.
  void give_way();

  // Adds all that was noted since the last call.
  void move_to(Activity& activity);

 private:
  static void on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void on_instantiation(const CUpti_CallbackData& call, CUgraph graph, std::uint64_t flags);
  void add(const LaunchActivity& launch);

  std::mutex mutex_;  // never held during a call of CUPTI or the driver
  CUpti_SubscriberHandle subscription_ = nullptr;
  Activity noted_;
};

}  // namespace gpuwait
