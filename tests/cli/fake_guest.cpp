// usage: fake_guest [KERNELS]
// Writes the spool that a CUDA program would, with each kernel inside a range and in a chunk of its own.

#include <cstdlib>
#include <thread>

#include "collectors/spool/spool.hpp"

int main(int argc, char** argv) {
  using namespace gpuwait;
  using namespace std::chrono_literals;
  const char* folder = std::getenv(spool_variable);
  const SpoolControl::Mapped control = folder == nullptr ? nullptr : SpoolControl::map(folder);
  if (!control) return 1;
  const std::uint32_t kernels = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1;
  const ClockReading clock{.host = HostClock(control->origin).now()};
  SpoolWriter spool(folder, *control, SpoolHead::here());
  for (std::uint32_t id = 1; id <= kernels; ++id) {
    const Nanos at = (id - 1) * 50us;
    Activity activity{.names = {"step", "cudaLaunchKernel_v7000", "request"},
                      .ops = {{.name = 0, .correlation = id, .start = at + 20us, .end = at + 30us}},
                      .calls = {{.correlation = id, .start = at + 10us, .end = at + 15us, .name = 1}},
                      .ranges = {{.name = 2, .start = at, .end = at + 40us}},
                      .clock = {clock}};
    if (id == 1) activity.contexts.emplace_back();
    spool.append({.activity = activity, .last = id == kernels});
    std::this_thread::sleep_for(100us);
  }
}
