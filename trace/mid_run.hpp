#pragma once

#include <optional>
#include <string>

#include "trace/trace.hpp"

namespace gpuwait {

// Among a trace's evidence: it is a window of a program that had long been running, so it has no start-up.
inline constexpr const char* begins_in_mid_run = "mid_run";
// Likewise: `watch` saved it, and its first note says why.
inline constexpr const char* saved_by_watch = "saved_by_watch";
// Likewise, before the name of the ranges that `watch` took for the jobs.
inline constexpr std::string_view watched_range_prefix = "watched_range=";

inline std::optional<std::string> watched_range_of(const Trace& trace) {
  for (const std::string& each : trace.provenance.evidence) {
    if (each.starts_with(watched_range_prefix)) return each.substr(watched_range_prefix.size());
  }
  return std::nullopt;
}

}  // namespace gpuwait
