#pragma once

#include <cupti_callbacks.h>

#include <mutex>
#include <unordered_map>

#include "collectors/cupti/link_calls.hpp"
#include "collectors/spool/activity.hpp"

namespace gpuwait {

// Notes what only the arguments of a call can tell: the stream and the event of a sync, a wait or a record, a
// graph's edges, and the priority of one launch. It runs on the program's threads, inside those calls. CUPTI
// has records of syncs and events too, but asking for them makes it look at every call that the program
// makes.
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
  void on_link(const LinkCall& known, bool is_per_thread, const CUpti_CallbackData& call);
  void on_instantiation(const CUpti_CallbackData& call, CUgraph graph, std::uint64_t flags);
  void add(const LaunchActivity& launch);

  std::mutex mutex_;  // never held during a call of CUPTI or the driver
  CUpti_SubscriberHandle subscription_ = nullptr;
  Activity noted_;
  std::unordered_map<CUevent, std::uint32_t> recorded_by_;  // a call's correlation
};

}  // namespace gpuwait
