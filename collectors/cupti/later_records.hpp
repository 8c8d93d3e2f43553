#pragma once

#include <cstdint>

// What CUPTI 13.1 and 13.2 add. gpuwait may be built with the headers of 12.8, and meets whichever version a
// program brings.
namespace gpuwait::later_cupti {

// Values of CUpti_ActivityKind.
inline constexpr int graph_host_node = 56;
inline constexpr int context_switch = 57;
inline constexpr int host_launch = 58;
inline constexpr int green_context = 59;  // from 13.2

// The ids of calls go on past those that any one version's headers have.
inline constexpr std::uint32_t most_call_ids = 2048;

struct GraphHostNode {
  std::uint32_t kind, stream, context, device, correlation, graph;
  std::uint64_t node;
  std::uint32_t process, thread;
  std::uint64_t start, end;
};

struct HostLaunch {
  std::uint32_t kind, stream, context, device, correlation, process, thread, padding;
  std::uint64_t start, end;
};

struct ContextSwitch {
  static constexpr std::uint32_t begins = 1;
  static constexpr std::uint32_t ends = 2;

  std::uint32_t kind, context;
  std::uint64_t time;
  std::uint32_t operation, padding;
};

// Its first part.
struct GreenContext {
  std::uint32_t kind, context, parent, device;
};

// What follows the members of CUpti_ActivityKernel9, from 13.1 on.
struct KernelTail {
  std::uint64_t of_13_0;
  std::int32_t priority;
  std::uint32_t padding;
};

}  // namespace gpuwait::later_cupti
