#pragma once

#include <array>
#include <string_view>

#include "trace/cause.hpp"
#include "trace/trace.hpp"

// Judges the explainer on the cases of examples/troubles/holds.cu, each with its fixed twin.
namespace gpuwait::test {

struct PlantedHold {
  std::string_view name;
  Cause cause;
  std::string_view blocker;  // the start of its name; empty if it has none
};

inline constexpr auto planted_holds = std::to_array<PlantedHold>({
    {"cluster", Cause::sm_full, "hog"},
    {"context_event", Cause::event_wait, "hog"},
    {"cooperative", Cause::sm_full, "hog"},
    {"graph_edge", Cause::stream_order, "hog"},
    {"host_function", Cause::host_function},
    {"host_node", Cause::host_function},
    {"launch_priority", Cause::outranked, "hog"},
    {"lazy_load", Cause::module_load, "hog"},
    {"memory_wait", Cause::memory_wait},
    {"node_priority", Cause::outranked, "hog"},
    {"page_fault", Cause::page_fault},
    {"poll", Cause::host_sync, "hog"},
    {"shared_stream", Cause::event_wait, "bystander"},
    {"starved", Cause::outranked, "hog"},
});

// Fails the test unless 90% of the victim's waits in its steps has the cause and the blocker, under 5% is
// unknown, and the twin has under 5% as much. The rest is the hog's last wave, or the op before the victim.
void expect_held(const PlantedHold& hold, Trace planted, Trace fixed);

// For examples/troubles/hot_gpu.py: `throttled` leads, and gains within 30% of what the twin does.
void expect_throttled(Trace hot, Trace fixed);

}  // namespace gpuwait::test
