#include "trace/device.hpp"

#include <fmt/format.h>

namespace gpuwait {

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace gpuwait
