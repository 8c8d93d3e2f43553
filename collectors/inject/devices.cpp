#include "collectors/inject/devices.hpp"

#include <bit>

#include "collectors/cupti/collector.hpp"
#include "collectors/cupti/driver.hpp"

namespace gpuwait {
namespace {

std::optional<SpoolDevice> describe(int ordinal) {
  SpoolDevice described{.ordinal = ordinal};
  CUdevice device = 0;
  CUuuid uuid{};
  std::size_t memory = 0;
  bool known = ask_driver<decltype(cuDeviceGet)>("cuDeviceGet", &device, ordinal) &&
               ask_driver<decltype(cuDeviceGetUuid_v2)>("cuDeviceGetUuid_v2", &uuid, device) &&
               ask_driver<decltype(cuDeviceTotalMem)>("cuDeviceTotalMem_v2", &memory, device) &&
               ask_driver<decltype(cuDriverGetVersion)>("cuDriverGetVersion", &described.cuda_version) &&
               ask_driver<decltype(cuDeviceGetName)>("cuDeviceGetName", described.name.data(), 255, device);
  const auto get = [&](CUdevice_attribute attribute) {
    int value = 0;
    known = known &&
            ask_driver<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute", &value, attribute, device);
    return value;
  };
  described.uuid = std::bit_cast<std::array<char, 16>>(uuid);
  described.mps = get(CU_DEVICE_ATTRIBUTE_MPS_ENABLED) != 0;
  described.limits = {.compute_major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                      .compute_minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                      .sms = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                      .threads_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
                      .threads_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                      .blocks_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                      .registers_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
                      .registers_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
                      .shared_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
                      .shared_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                      .shared_per_block_opt_in = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                      .shared_reserved_per_block = get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
                      .memory = static_cast<std::int64_t>(memory)};
  return known ? std::optional(described) : std::nullopt;
}

}  // namespace

std::optional<int> count_devices() {
  int count = 0;
  return ask_driver<decltype(cuDeviceGetCount)>(CuptiCollector::test_call, &count) ? std::optional(count)
                                                                                   : std::nullopt;
}

std::vector<SpoolDevice> describe_devices() {
  std::vector<SpoolDevice> devices;
  const int count = count_devices().value_or(0);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (const std::optional<SpoolDevice> device = describe(ordinal)) devices.push_back(*device);
  }
  return devices;
}

}  // namespace gpuwait
