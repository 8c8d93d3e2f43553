#pragma once

#include <cstdint>
#include <string>

#include "analysis/summary.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

enum class Format : std::uint8_t { table, json, csv };

// A trace with its summary, and the file that it came from.
struct Report {
  std::string path;
  const Trace* trace = nullptr;
  Summary summary;
};

}  // namespace gpuwait
