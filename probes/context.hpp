#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "probes/runtime.hpp"
#include "probes/wait_mode.hpp"

namespace gpuwait {

// A CUDA context: the process's primary one, a further one, or a green one that has only some of the SMs.
class Context {
 public:
  static Context primary(int device, WaitMode wait);
  static Context separate(int device, WaitMode wait);
  // One green context for each count of SMs; an absent count, which must come last, takes the rest. The
  // driver may round counts up. Throws Unsupported if it cannot make the split.
  static std::vector<Context> partitions(int device, std::span<const std::optional<int>> sms);

  // For the calling thread.
  void make_current() const;
  // The context must be current.
  [[nodiscard]] OwnedStream make_stream(int priority, bool blocking) const;
  // What a green context was granted.
  [[nodiscard]] std::optional<int> sms() const { return sms_; }

 private:
  Context() = default;

  std::shared_ptr<CUctx_st> context_;
  std::shared_ptr<CUgreenCtx_st> green_;
  std::optional<int> sms_;
};

}  // namespace gpuwait
