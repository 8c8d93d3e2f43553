#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "scenarios/load/document.hpp"
#include "scenarios/load/field.hpp"
#include "scenarios/load/sweep.hpp"
#include "scenarios/scenario.hpp"
#include "scenarios/step.hpp"

namespace gpuwait {

// Each loader reads one part of a scenario file, and is in the file named after that part.

// What a kernel step takes from around it.
struct KernelSurroundings {
  std::filesystem::path folder;  // of the scenario file
  std::uint64_t seed = 0;
  // The innermost repeat, over which a range of block times is spread.
  int repetition = 0;
  int repetitions = 1;
};

// `other_keys` are those that the caller reads.
KernelStep load_kernel_step(const FieldTable& step, std::vector<std::string> other_keys,
                            const KernelSurroundings& around);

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

// Reads the timing, processes and tasks of one point.
Mix load_mix(const toml::table& document, const Sweep& sweep, const Bindings& point, StepSource& source);

// What an [[expect]] table or a figure measures. What it names must exist in one of `mixes`, if there are
// any. `other_keys` are those that the caller reads.
Measure load_measure(const FieldTable& table, std::vector<std::string> other_keys,
                     const std::vector<const Mix*>& mixes);

// The tasks, steps and processes that the table names and none of the mixes has.
std::vector<std::string> absent_from(const FieldTable& table, const std::vector<const Mix*>& mixes);

// Whether the mix has every task, step and process that the measure names.
bool applies_to(const Measure& measure, const Mix& mix);

// One [[expect]] table, without its points. The arguments are as for load_measure.
Expectation load_expectation(const FieldTable& table, const std::vector<const Mix*>& mixes,
                             std::vector<std::string> other_keys = {});

// Reads `question`, [figures], [[answer]] and [[expect]]. There is one mix for each of the sweep's points.
Question load_question(const toml::table& document, const Sweep& sweep, const std::vector<Mix>& mixes);

}  // namespace gpuwait
