#pragma once

#include <random>

#include "tests/support/trace_builder.hpp"

namespace gpuwait::test {

struct Gated {
  int jobs = 2000;
  Nanos block_time = 1ms;
  const char* urgent = "urgent";
  bool scenario = true;  // or else a recorded program, whose kernels have these names
  unsigned seed = 1;
};

// Each urgent kernel is launched at a random moment of a batch kernel that fills the GPU with one wave.
inline Trace gated_trace(const Gated& mix = {}) {
  TraceBuilder builder;
  if (mix.scenario) builder.trial(0ms, mix.jobs * 2ms).task("batch");
  for (int n = 0; n < mix.jobs; ++n) {
    if (mix.scenario) builder.job(n * 2ms, n * 2ms + mix.block_time + 10us);
    builder.kernel("batch", on_stream("low"), with_priority(0), by_thread(1), shaped(20, 1024),
                   launched(n * 2ms), ran(n * 2ms + 5us, n * 2ms + 5us + mix.block_time));
  }
  if (mix.scenario) builder.task(mix.urgent);
  std::mt19937 random(mix.seed);
  for (int n = 0; n < mix.jobs; ++n) {
    const Nanos release = n * 2ms + 5us + mix.block_time * static_cast<int>(random() % 1000) / 1000;
    const Nanos start = n * 2ms + 10us + mix.block_time;
    if (mix.scenario) builder.job(release, start + 10us);
    builder.kernel(mix.urgent, on_stream("high"), with_priority(-5), by_thread(2), shaped(1, 1024),
                   launched(release), ran(start, start + 5us));
  }
  return builder;
}

}  // namespace gpuwait::test
