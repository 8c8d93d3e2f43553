#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "collectors/import/growth_budget.hpp"
#include "trace/trace.hpp"

namespace gpuwait::importing {

// JSON is read into memory whole. The limit is also simdjson's.
inline constexpr std::uint64_t json_limit = (std::uint64_t{4} << 30) - 1;

// A file or a spool folder that should hold one trace.
struct TraceFile {
  std::string name;            // for people: its path, "ranks.zip/rank0.json" or "standard input"
  std::filesystem::path path;  // where its bytes are, which may be a temporary file
  std::string found_in;        // the name of its folder or archive; empty if the user named the file itself
  std::shared_ptr<GrowthBudget> budget;  // its archive's
};

// Whether a file in a folder or an archive is taken for a trace, by its extension.
bool has_trace_extension(std::string_view name);

// Such a file or folder is not searched for traces.
bool is_hidden_name(std::string_view name);

// As open_trace(), and for a spool folder too. Gives nothing for JSON of another kind that was found in a
// folder or an archive.
std::optional<Trace> open_trace_file(const TraceFile& file);

}  // namespace gpuwait::importing
