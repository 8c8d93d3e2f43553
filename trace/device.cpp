#include "trace/device.hpp"

#include <fmt/core.h>

namespace gpuwait {

std::string uuid_text(std::span<const char, 16> bytes) {
  std::string text = "GPU";
  for (int i = 0; const char byte : bytes) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    ++i;
  }
  return text;
}

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace gpuwait
