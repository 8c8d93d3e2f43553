#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "trace/host_clock.hpp"
#include "trace/op.hpp"

namespace gpuwait {

// CUPTI's records in our own types, since CUPTI's change between versions. Times are on CUPTI's clock, and
// names are indexes into Activity::names.

struct GpuActivity {
  OpKind kind = OpKind::kernel;
  std::uint32_t name = 0;
  std::uint32_t correlation = 0;  // shared with its launch call, and with the other nodes of a graph
  std::uint32_t channel = 0;
  std::uint64_t node = 0;  // in a graph; rises in the order in which the nodes were made
  Nanos start{};
  Nanos end{};
  std::int64_t bytes = 0;  // not for kernels
  Shape shape;             // for kernels
};

struct CallActivity {
  std::uint32_t correlation = 0;
  std::uint32_t thread = 0;
  Nanos start{};
  Nanos end{};
};

struct RangeActivity {
  std::uint32_t name = 0;
  std::uint32_t thread = 0;  // the one that opened it
  Nanos start{};
  Nanos end{};
};

// In no particular order.
struct Activity {
  std::vector<std::string> names;
  std::vector<GpuActivity> ops;
  std::vector<CallActivity> calls;
  std::vector<RangeActivity> ranges;
  std::vector<ClockReading> clock;  // CUPTI's clock can be slewed, so it is read ten times a second
  std::int64_t records_dropped = 0;
  std::int64_t ops_without_times = 0;

  static auto fields(auto& self) {
    return std::tie(self.names, self.ops, self.calls, self.ranges, self.clock, self.records_dropped,
                    self.ops_without_times);
  }
};

}  // namespace gpuwait
