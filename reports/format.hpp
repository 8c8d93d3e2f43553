#pragma once

#include <cstdint>
#include <string>

#include "analysis/metrics/summary.hpp"
#include "analysis/trace_index.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

enum class Format : std::uint8_t { table, json, csv };

// An analysed trace, and the file that it came from.
struct Report {
  Report(std::string name, Trace trace, std::vector<std::string> ranges = {})
      : path(std::move(name)), analysis(std::make_shared<Analysis>(std::move(trace), std::move(ranges))) {}

  [[nodiscard]] const Trace& trace() const { return analysis->trace(); }
  [[nodiscard]] const Outline& outline() const { return analysis->outline(); }
  [[nodiscard]] const Summary& summary() const { return analysis->summary(); }

  std::string path;
  std::shared_ptr<const Analysis> analysis;
};

}  // namespace gpuwait
