#include "analysis/replay/constants.hpp"

#include <cmath>

namespace gpuwait {

void complete(Constants& constants, const Device& device, const SurveyFacts& survey) {
  const int generation = device.limits ? device.limits->compute_major : 0;
  // About four fifths of the PCIe link that came with the generation.
  if (generation >= 8) constants.pinned_bandwidth.learn(generation >= 9 ? 50e9 : 25e9, Provided::assumed);
  if (generation > 0 && generation < 9) constants.partition_step.learn(2, Provided::assumed);

  const auto take = [&]<class Value>(std::string_view name, Constant<Value>& constant, double most) {
    const auto fact = survey.find(name);
    if (fact != survey.end() && fact->second >= 1 && fact->second <= most)
      constant.learn(Value(std::llround(fact->second)), Provided::by_survey);
  };
  take("launch_latency_p50", constants.launch_latency, 1e9);
  take("slice_length", constants.slice, 1e9);
  take("switch_cost", constants.switch_cost, 1e9);
  take("smallest_partition", constants.partition_step, 4096);
  take("resident_kernels", constants.kernel_limit, 4096);
}

}  // namespace gpuwait
