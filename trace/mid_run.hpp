#pragma once

namespace gpuwait {

// Among a trace's evidence: it is a window of a program that had long been running, so it has no start-up.
inline constexpr const char* begins_in_mid_run = "mid_run";
// Likewise: `watch` saved it, and its first note says why.
inline constexpr const char* saved_by_watch = "saved_by_watch";

}  // namespace gpuwait
