#pragma once

#include <vector>

#include "probes/kernel_library.hpp"
#include "probes/launch.hpp"
#include "probes/probe_log.hpp"
#include "scenarios/plan/plan.hpp"
#include "scenarios/run/protocol.hpp"
#include "scenarios/worker/cuda/process_resources.hpp"

namespace gpuwait {

// Device memory that a task's steps share, each kind as large as its largest use.
struct Scratch {
  DeviceMemory<char> device;
  DeviceMemory<char> second_device;  // the source of copies on the device
  PinnedMemory<char> pinned;
  std::vector<char> pageable;
};

// A kernel step, loaded and sized for this GPU, with its arguments ready.
class KernelCall {
 public:
  // The context must be current. A cold kernel is loaded once for each of `jobs`.
  KernelCall(const Step& step, ProcessResources& process, const Context& context, const Scratch& scratch,
             std::size_t jobs);

  [[nodiscard]] bool probed() const { return step_->kind != KernelKind::user; }
  [[nodiscard]] const FittedKernel& fitted() const { return fitted_; }
  // As the trace describes it. A persistent kernel's items count as its blocks.
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] ProbeSite site(u32 op, u32 first_block) const;

  void launch(ProbeArgs probe, std::size_t job, cudaStream_t stream);
  // The first launch of a kernel into a stream takes longer than the rest, and shows whether it can start at
  // all. This one does no work. A user's kernel would do its work, so it is left out.
  void rehearse(ProbeArgs probe, cudaStream_t stream);

 private:
  void prepare_arguments(const Step& step);

  const KernelStep* step_;
  cudaKernel_t kernel_ = nullptr;
  KernelNeeds needs_;
  FittedKernel fitted_;
  std::vector<KernelLibrary> cold_libraries_;
  std::vector<cudaKernel_t> cold_kernels_;
  WorkArgs work_{};
  DeviceMemory<u64> item_times_;
  std::vector<DeviceMemory<char>> buffers_;
  std::vector<std::uint64_t> values_;
  std::vector<void*> arguments_;
};

}  // namespace gpuwait
