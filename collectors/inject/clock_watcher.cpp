#include "collectors/inject/clock_watcher.hpp"

#include <dlfcn.h>

#include <utility>

#include "trace/device.hpp"

namespace gpuwait {
namespace {

// NVML comes with the driver, but its header does not come with every toolkit. All its functions return 0 for
// success.
template <class... Arguments>
bool ask_nvml(const char* name, Arguments... arguments) {
  static void* const nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  auto* function = nvml == nullptr ? nullptr : reinterpret_cast<int (*)(Arguments...)>(dlsym(nvml, name));
  return function != nullptr && function(arguments...) == 0;
}

void* open_gpu(const std::string& uuid) {
  constexpr unsigned attach_no_gpu_yet = 2;
  static const bool started = ask_nvml("nvmlInitWithFlags", attach_no_gpu_yet);
  void* handle = nullptr;
  return started && ask_nvml("nvmlDeviceGetHandleByUUID", uuid.c_str(), &handle) ? handle : nullptr;
}

Throttle throttle_of(void* gpu) {
  constexpr unsigned long long power_cap = 0x4;
  constexpr unsigned long long too_hot = 0x20 | 0x40;
  constexpr unsigned long long slowdown = 0x8 | 0x80;
  unsigned long long reasons = 0;
  if (!ask_nvml("nvmlDeviceGetCurrentClocksEventReasons", gpu, &reasons)) return Throttle::unknown;
  if ((reasons & too_hot) != 0) return Throttle::heat;
  if ((reasons & slowdown) != 0) return Throttle::hardware;
  return (reasons & power_cap) != 0 ? Throttle::power : Throttle::none;
}

}  // namespace

void ClockWatcher::exchange(Activity& activity) {
  for (const DeviceActivity& device : activity.devices) gpus_[device.device].uuid = uuid_text(device.uuid);
  for (const ContextActivity& context : activity.contexts) {
    Gpu& gpu = gpus_[context.device];
    if (!gpu.uuid.empty() && !std::exchange(gpu.in_use, true)) gpu.handle = open_gpu(gpu.uuid);
  }
  activity.sm_clocks = std::exchange(changes_, {});
}

void ClockWatcher::read(Time now) {
  constexpr int sm_clock = 1;
  for (auto& [device, gpu] : gpus_) {
    unsigned megahertz = 0;
    if (gpu.handle == nullptr || !ask_nvml("nvmlDeviceGetClockInfo", gpu.handle, sm_clock, &megahertz))
      continue;
    const Throttle throttle = throttle_of(gpu.handle);
    if (megahertz != gpu.last.megahertz || throttle != gpu.last.throttle)
      changes_.push_back(gpu.last = {device, megahertz, throttle, now});
  }
}

}  // namespace gpuwait
