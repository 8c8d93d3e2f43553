#include "scenarios/worker/cuda/kernel_call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "probes/runtime.hpp"

namespace gpuwait {

using namespace std::chrono_literals;

KernelCall::KernelCall(const Step& step, ProcessResources& process, const Context& context,
                       const Scratch& scratch, std::size_t jobs)
    : step_(step.as<KernelStep>()) {
  const Device& device = process.gpu().device;
  try {
    kernel_ = (probed() ? process.gpu().probes : process.library(step_->file)).kernel(step_->symbol);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", step.place, error.what()));
  }
  const cudaFuncAttributes attributes = load_kernel(kernel_);
  needs_ = {.registers = attributes.numRegs, .static_shared = static_cast<int>(attributes.sharedSizeBytes)};
  fitted_ = fit_kernel(step, needs_, device, context.sms().value_or(device.limits.value().sms));
  if (volume(step_->block) > attributes.maxThreadsPerBlock) {
    throw InputError(fmt::format("{}: threads: {} was compiled for at most {} threads a block; use fewer",
                                 step.place, step_->symbol, attributes.maxThreadsPerBlock));
  }
  allow_shape(kernel_, fitted_.shape, device, needs_.static_shared);
  for (std::size_t job = 0; step_->cold && job < jobs; ++job) {
    cold_libraries_.push_back(probed() ? KernelLibrary::probes() : KernelLibrary::from_file(step_->file));
    // As in most programs, another kernel of its module has run before.
    if (probed()) load_kernel(cold_libraries_.back().kernel("gpuwait_clock"));
    cold_kernels_.push_back(cold_libraries_.back().kernel(step_->symbol));
    allow_shape(cold_kernels_.back(), fitted_.shape, device, needs_.static_shared);
  }

  if (step_->kind == KernelKind::spin) {
    work_.amount = step_->block_time.count();
    work_.first_wave = static_cast<u32>(std::min(volume(fitted_.shape.grid), fitted_.wave));
    work_.stagger = static_cast<float>(step_->stagger.count()) / static_cast<float>(work_.first_wave);
  }
  if (step_->kind == KernelKind::compute) work_.amount = step_->amount;
  if (step_->kind == KernelKind::memory)
    work_ = {.amount = static_cast<u64>(step_->amount / 16), .data = scratch.device.get()};
  if (step_->kind == KernelKind::fused) {
    item_times_ = make_device_memory<u64>(step_->item_times.size());
    check(cudaMemcpy(item_times_.get(), step_->item_times.data(), step_->item_times.size() * sizeof(u64),
                     cudaMemcpyHostToDevice),
          "uploading a fused kernel's items");
    work_ = {.amount = step_->item_times.size(), .item_times = item_times_.get()};
  }
  if (!probed()) prepare_arguments(step);
}

void KernelCall::prepare_arguments(const Step& step) {
  std::vector<std::size_t> given;
  for (const Argument& argument : step_->arguments) {
    given.push_back(argument.size);
    values_.push_back(argument.bits);
    if (!argument.buffer) continue;
    buffers_.push_back(make_device_memory<char>(*argument.buffer));
    values_.back() = reinterpret_cast<std::uintptr_t>(buffers_.back().get());
  }
  if (const std::vector<std::size_t> wanted = parameter_sizes(kernel_); wanted != given) {
    throw InputError(
        fmt::format("{}: args: {} takes parameters of [{}] bytes, and args gives [{}]; make them agree",
                    step.place, step_->symbol, fmt::join(wanted, ", "), fmt::join(given, ", ")));
  }
  for (std::uint64_t& value : values_) arguments_.push_back(&value);
}

Shape KernelCall::shape() const {
  Shape shape{
      .grid = fitted_.shape.grid,
      .block = fitted_.shape.block,
      .registers = needs_.registers,
      .shared_memory = needs_.static_shared + fitted_.shape.dynamic_shared,
      .cluster = static_cast<std::uint32_t>(volume(fitted_.shape.cluster.value_or(Dimensions{1, 1, 1}))),
      .cooperative = fitted_.shape.cooperative};
  if (step_->kind == KernelKind::persistent)
    shape.grid = {static_cast<std::uint32_t>(step_->item_times.size()), 1, 1};
  return shape;
}

ProbeSite KernelCall::site(u32 op, u32 first_block) const {
  // These two read the timer only between pieces of work, which contention stretches.
  const bool in_pieces = step_->kind == KernelKind::compute || step_->kind == KernelKind::memory;
  return {.op = op,
          .first_block = first_block,
          .resident_blocks = static_cast<u32>(std::min(volume(fitted_.shape.grid), fitted_.wave)),
          .silence = in_pieces ? 60us : 15us};
}

void KernelCall::launch(ProbeArgs probe, std::size_t job, cudaStream_t stream) {
  std::array<void*, 2> own{&probe, &work_};
  gpuwait::launch(step_->cold ? cold_kernels_[job] : kernel_, fitted_.shape,
                  probed() ? own.data() : arguments_.data(), stream);
}

void KernelCall::rehearse(ProbeArgs probe, cudaStream_t stream) {
  if (!probed() || step_->kind == KernelKind::persistent) return;
  WorkArgs nothing{};
  std::array<void*, 2> arguments{&probe, &nothing};
  LaunchShape shape = fitted_.shape;
  if (!shape.cooperative) shape.grid = shape.cluster.value_or(Dimensions{1, 1, 1});
  gpuwait::launch(kernel_, shape, arguments.data(), stream);
}

}  // namespace gpuwait
