// Writes the spool that a CUDA program with one kernel inside one range would.

#include <cstdlib>

#include "collectors/record/spool.hpp"

int main() {
  using namespace gpuwait;
  using namespace std::chrono_literals;
  const char* folder = std::getenv(spool_variable);
  const SpoolControl::Mapped control = folder == nullptr ? nullptr : SpoolControl::map(folder);
  if (!control) return 1;
  const Activity activity{.names = {"step", "cudaLaunchKernel_v7000", "request"},
                          .ops = {{.name = 0, .correlation = 1, .start = 20us, .end = 30us}},
                          .calls = {{.correlation = 1, .start = 10us, .end = 15us, .name = 1}},
                          .ranges = {{.name = 2, .start = 0us, .end = 40us}},
                          .clock = {{.host = HostClock(control->origin).now()}}};
  SpoolWriter(folder, *control, SpoolHead::here()).append({.activity = activity, .last = true});
}
