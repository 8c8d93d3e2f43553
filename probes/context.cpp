#include "probes/context.hpp"

#include <cudaTypedefs.h>
#include <fmt/format.h>

#include "os/cuda_driver.hpp"

namespace gpuwait {
namespace {

// Linking libcuda would keep the program from starting on a machine without the driver.
template <class Function>
Function driver_function(const char* name) {
  void* address = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &address, cuda_version::oldest_for_scenarios,
                                         cudaEnableLegacyStream, nullptr),
        name);
  if (address == nullptr) throw Unsupported(fmt::format("this driver has no {}", name));
  return reinterpret_cast<Function>(address);
}

struct Driver {
  PFN_cuGetErrorString_v6000 error_string = driver_function<decltype(error_string)>("cuGetErrorString");
  PFN_cuCtxCreate_v12050 create = driver_function<decltype(create)>("cuCtxCreate");
  PFN_cuCtxDestroy_v4000 destroy = driver_function<decltype(destroy)>("cuCtxDestroy");
  PFN_cuCtxGetCurrent_v4000 get_current = driver_function<decltype(get_current)>("cuCtxGetCurrent");
  PFN_cuCtxSetCurrent_v4000 set_current = driver_function<decltype(set_current)>("cuCtxSetCurrent");
  PFN_cuCtxPopCurrent_v4000 pop = driver_function<decltype(pop)>("cuCtxPopCurrent");
  PFN_cuDeviceGetDevResource_v12040 resource = driver_function<decltype(resource)>("cuDeviceGetDevResource");
  PFN_cuDevSmResourceSplitByCount_v12040 split =
      driver_function<decltype(split)>("cuDevSmResourceSplitByCount");
  PFN_cuDevResourceGenerateDesc_v12040 describe =
      driver_function<decltype(describe)>("cuDevResourceGenerateDesc");
  PFN_cuGreenCtxCreate_v12040 create_green = driver_function<decltype(create_green)>("cuGreenCtxCreate");
  PFN_cuGreenCtxDestroy_v12040 destroy_green = driver_function<decltype(destroy_green)>("cuGreenCtxDestroy");
  PFN_cuCtxFromGreenCtx_v12040 from_green = driver_function<decltype(from_green)>("cuCtxFromGreenCtx");
  PFN_cuGreenCtxStreamCreate_v12050 green_stream =
      driver_function<decltype(green_stream)>("cuGreenCtxStreamCreate");
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

template <class Error = RunError>
void check_driver(CUresult status, std::string_view doing) {
  if (status == CUDA_SUCCESS) return;
  const char* text = "unknown error";
  driver().error_string(status, &text);
  throw Error(fmt::format("{} while {}", text == nullptr ? "unknown error" : text, doing));
}

// The runtime's flags and the driver's have the same values.
unsigned flags_of(WaitMode wait) {
  if (wait == WaitMode::spin) return CU_CTX_SCHED_SPIN;
  return wait == WaitMode::yield ? CU_CTX_SCHED_YIELD : CU_CTX_SCHED_BLOCKING_SYNC;
}

// The pieces into which the GPU's SMs are cut, each as small as the driver allows, and what is left over.
struct Pieces {
  std::vector<CUdevResource> equal;
  CUdevResource left_over{};
};

Pieces smallest_pieces(int device) {
  constexpr std::string_view doing = "splitting the SMs for green contexts";
  CUdevResource all{};
  check_driver<Unsupported>(driver().resource(device, &all, CU_DEV_RESOURCE_TYPE_SM), doing);
  unsigned count = all.sm.smCount;
  Pieces pieces{.equal = std::vector<CUdevResource>(count)};
  check_driver<Unsupported>(driver().split(pieces.equal.data(), &count, &all, &pieces.left_over, 0, 1),
                            doing);
  pieces.equal.resize(count);
  return pieces;
}

}  // namespace

Context Context::primary(int device, WaitMode wait) {
  check(cudaInitDevice(device, flags_of(wait), cudaInitDeviceFlagsAreValid), "creating a context");
  check(cudaSetDevice(device), "creating a context");
  CUcontext current = nullptr;
  check_driver(driver().get_current(&current), "creating a context");
  Context context;
  context.context_ = {current, [](CUcontext) {}};
  return context;
}

Context Context::separate(int device, WaitMode wait) {
  CUcontext created = nullptr;
  check_driver<Unsupported>(driver().create(&created, nullptr, flags_of(wait), device),
                            "creating a further context");
  Context context;
  context.context_ = {created, driver().destroy};
  check_driver(driver().pop(&created), "creating a further context");
  return context;
}

std::vector<Context> Context::partitions(int device, std::span<const std::optional<int>> sms) {
  constexpr std::string_view doing = "creating a green context";
  const Pieces pieces = smallest_pieces(device);
  auto next = pieces.equal.begin();
  std::vector<Context> contexts;
  for (const std::optional<int>& wanted : sms) {
    std::vector<CUdevResource> taken;
    int granted = 0;
    const auto take = [&](const CUdevResource& piece) {
      taken.push_back(piece);
      granted += static_cast<int>(piece.sm.smCount);
    };
    while (next != pieces.equal.end() && (!wanted || granted < *wanted)) take(*next++);
    const bool last = &wanted == &sms.back();
    if (last && (!wanted || granted < *wanted) && pieces.left_over.sm.smCount > 0) take(pieces.left_over);
    if (granted < wanted.value_or(1)) {
      throw Unsupported(fmt::format("too few SMs are left for a partition: it wants {} and would get {}",
                                    wanted.value_or(1), granted));
    }

    CUdevResourceDesc description = nullptr;
    check_driver<Unsupported>(
        driver().describe(&description, taken.data(), static_cast<unsigned>(taken.size())), doing);
    CUgreenCtx green = nullptr;
    check_driver<Unsupported>(driver().create_green(&green, description, device, CU_GREEN_CTX_DEFAULT_STREAM),
                              doing);
    Context context;
    context.green_ = {green, driver().destroy_green};
    CUcontext plain = nullptr;
    check_driver(driver().from_green(&plain, green), doing);
    context.context_ = {plain, [](CUcontext) {}};
    context.sms_ = granted;
    contexts.push_back(std::move(context));
  }
  return contexts;
}

void Context::make_current() const {
  check_driver(driver().set_current(context_.get()), "entering a context");
}

OwnedStream Context::make_stream(int priority, bool blocking) const {
  cudaStream_t stream = nullptr;
  if (green_) {
    check_driver(driver().green_stream(&stream, green_.get(), CU_STREAM_NON_BLOCKING, priority),
                 "creating a stream");
  } else {
    check(
        cudaStreamCreateWithPriority(&stream, blocking ? cudaStreamDefault : cudaStreamNonBlocking, priority),
        "creating a stream");
  }
  return OwnedStream(stream);
}

}  // namespace gpuwait
