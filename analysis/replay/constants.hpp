#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "analysis/device/residency.hpp"

namespace gpuwait {

enum class Provided : std::uint8_t { assumed, by_trace, by_survey, by_user };

template <class Value>
struct Constant {
  Value value{};
  Provided source = Provided::assumed;

  // The first source to know it stands.
  void learn(Value known, Provided from) {
    if (source == Provided::assumed) *this = {known, from};
  }
};

// What a replay needs to know of the machine. The values here are assumed where nothing else tells.
struct Constants {
  // From the end of an op to the start of one that was queued behind it.
  Constant<Nanos> queued_gap{std::chrono::microseconds(1)};
  // From the start of a launch call to the op's start on an idle GPU.
  Constant<Nanos> launch_latency{std::chrono::microseconds(10)};
  // The same for a graph, with the framework's call around it.
  Constant<Nanos> graph_latency{std::chrono::microseconds(30)};
  Constant<Nanos> slice{std::chrono::milliseconds(2)};
  Constant<Nanos> switch_cost{std::chrono::microseconds(150)};
  Nanos first_slice_gain{};  // a turn's first slice is this much longer than the others, or shorter
  Constant<double> pinned_bandwidth{12e9};  // bytes a second
  Constant<int> partition_step{8};          // a partition's SMs are a multiple of this
  Constant<std::size_t> kernel_limit{resident_kernels};
  // The part of a block's time over which the blocks of one wave end.
  Constant<double> spread{0.04};
};

// The figures of `gpuwait survey`, by their names.
using SurveyFacts = std::map<std::string, double, std::less<>>;

// Fills in what depends on the model of GPU, and what the survey knows and the trace did not.
void complete(Constants& constants, const Device& device, const SurveyFacts& survey);

}  // namespace gpuwait
