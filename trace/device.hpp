#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "os/time.hpp"

namespace gpuwait {

// What decides whether a block fits on an SM. Sizes are in bytes.
struct DeviceLimits {
  int compute_major = 0;
  int compute_minor = 0;
  int sms = 0;
  int threads_per_sm = 0;
  int threads_per_block = 0;
  int blocks_per_sm = 0;
  int registers_per_sm = 0;
  int registers_per_block = 0;
  int shared_per_sm = 0;
  int shared_per_block = 0;
  int shared_per_block_opt_in = 0;
  int shared_reserved_per_block = 0;
  std::int64_t memory = 0;

  bool operator==(const DeviceLimits&) const = default;
};

// How well the probes' timer was matched to the host's clock.
struct ClockQuality {
  Nanos tick{};                     // the timer's step
  Nanos error{};                    // the widest bound, either way, of any reading of the two clocks
  std::optional<double> drift_ppm;  // how much faster the GPU's timer ran; absent if too small to tell

  bool operator==(const ClockQuality&) const = default;
};

struct Device {
  int ordinal = 0;  // CUDA's number for it
  std::string name;
  std::string uuid;
  std::optional<DeviceLimits> limits;
  std::optional<ClockQuality> clock;

  bool operator==(const Device&) const = default;
};

// "GPU-xxxxxxxx-xxxx-...", as nvidia-smi prints it.
inline std::string uuid_text(std::span<const char, 16> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "GPU";
  for (int i = 0; const unsigned char byte : bytes) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += {digits[byte / 16], digits[byte % 16]};
    ++i;
  }
  return text;
}
// 13000 is "13.0".
std::string cuda_version_text(int version);

}  // namespace gpuwait
