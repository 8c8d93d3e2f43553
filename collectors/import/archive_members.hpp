#pragma once

#include <string>
#include <vector>

#include "collectors/import/input_file.hpp"
#include "collectors/import/trace_file.hpp"

namespace gpuwait::importing {

// Unpacks the members of a zip or tar that are named like traces, at any depth, and refuses one that has
// none. They become numbered files in `folder`: a member's name is only ever shown. `name` is the archive's.
std::vector<TraceFile> unpack_traces(const std::string& name, InputFile& input, TemporaryFolder& folder,
                                     std::vector<std::string>& notes);

}  // namespace gpuwait::importing
