#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpuwait {

// A row of `gpuwait doctor`.
struct MachineFinding {
  enum class Status : std::uint8_t { ok, warning, problem };  // with a problem, nothing can be measured

  std::string check;
  Status status = Status::ok;
  std::string text;
};

// Checks MPS, CUPTI and the driver, and with a short run the GPU, its timer and whether others are using it.
std::vector<MachineFinding> check_machine(int ordinal);

}  // namespace gpuwait
