#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/device/occupancy.hpp"
#include "probes/unsupported.hpp"
#include "scenarios/plan/plan.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

int fit_blocks(const Step& step, const BlockNeeds& block, const Device& device) {
  const DeviceLimits& limits = device.limits.value();
  if (block.static_shared + block.dynamic_shared > limits.shared_per_block_opt_in) {
    refuse(
        step.place,
        fmt::format("shared_memory: a block would need {} bytes, and {} gives one at most {}; ask for less",
                    format_count(block.static_shared + block.dynamic_shared), device.name,
                    format_count(limits.shared_per_block_opt_in)));
  }
  const int count = blocks_per_sm(block, limits);
  if (count == 0) {
    refuse(
        step.place,
        fmt::format("threads: {} cannot launch a block of {} threads with {} registers each, since a "
                    "block may have {} registers; use fewer threads or registers",
                    device.name, block.threads, block.registers, format_count(limits.registers_per_block)));
  }
  return count;
}

void fit_cluster(const Step& step, const Dimensions& cluster, const Device& device, LaunchShape& shape) {
  if (device.limits.value().compute_major < 9) {
    throw Unsupported(
        fmt::format("cluster launch needs compute capability 9.0, which {} lacks", device.name));
  }
  if (step.as<KernelStep>()->grid.unit != GridSize::Unit::blocks) {
    const auto clusters =
        static_cast<std::uint32_t>(std::max<std::int64_t>(shape.grid[0] / volume(cluster), 1));
    shape.grid = {clusters * cluster[0], cluster[1], cluster[2]};
  }
}

}  // namespace

FittedKernel fit_kernel(const Step& step, const KernelNeeds& needs, const Device& device, int sms) {
  const KernelStep& kernel = *step.as<KernelStep>();
  LaunchShape shape{.grid = kernel.grid.blocks,
                    .block = kernel.block,
                    .dynamic_shared = kernel.shared_memory,
                    .carveout_percent = kernel.carveout_percent,
                    .cooperative = kernel.cooperative,
                    .cluster = kernel.cluster};
  if (kernel.fill_sm)
    shape.dynamic_shared = device.limits.value().shared_per_block_opt_in - needs.static_shared;
  const int per_sm = fit_blocks(step,
                                {.threads = static_cast<int>(volume(kernel.block)),
                                 .registers = needs.registers,
                                 .static_shared = needs.static_shared,
                                 .dynamic_shared = shape.dynamic_shared,
                                 .carveout_percent = kernel.carveout_percent},
                                device);
  if (kernel.grid.unit != GridSize::Unit::blocks) {
    if (kernel.grid.leave_sms >= sms) {
      throw Unsupported(fmt::format("leave_sms = {} leaves none of the {} SMs", kernel.grid.leave_sms, sms));
    }
    const double blocks = std::round(kernel.grid.factor * (sms - kernel.grid.leave_sms) *
                                     (kernel.grid.unit == GridSize::Unit::waves ? per_sm : 1));
    if (blocks > INT32_MAX)
      refuse(step.place, fmt::format("blocks comes to {:.0f}, more than a grid can have", blocks));
    shape.grid = {static_cast<std::uint32_t>(std::max(blocks, 1.0)), 1, 1};
  }
  if (kernel.cluster) fit_cluster(step, *kernel.cluster, device, shape);

  const std::int64_t wave = std::int64_t{per_sm} * sms;
  if ((kernel.cooperative || kernel.kind == KernelKind::persistent) && volume(shape.grid) > wave) {
    refuse(step.place,
           fmt::format("blocks: this kernel must be resident as a whole, and {} holds {} of its {} blocks; "
                       "use \"1 wave\" or less",
                       device.name, wave, volume(shape.grid)));
  }
  return {.shape = shape, .wave = wave};
}

}  // namespace gpuwait
