#pragma once

#include <cstdint>
#include <filesystem>

#include "scenarios/load/field.hpp"
#include "scenarios/load/size_limits.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

namespace limit {
inline constexpr int items_in_all = 10'000'000;
}  // namespace limit

// What all of a scenario's steps are read with.
struct StepSource {
  std::filesystem::path folder;
  std::uint64_t seed = 0;
  int steps_left = limit::steps_in_all;
  int items_left = limit::items_in_all;
  std::int64_t text_left = limit::text_of_steps;
};

// Fills in the task's steps, written out, and the streams that they use.
void load_steps(const FieldTable& table, StepSource& source, TaskSpec& task);

}  // namespace gpuwait
