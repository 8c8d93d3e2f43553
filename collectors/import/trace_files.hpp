#pragma once

#include <span>
#include <string>
#include <vector>

#include "collectors/import/trace_file.hpp"
#include "os/temporary_folder.hpp"

namespace gpuwait::importing {

struct TraceFiles {
  std::vector<TraceFile> files;
  std::vector<std::string> notes;  // for the user, on what was left out
};

// The files that the user's paths stand for. A folder or an archive stands for the traces in it, in the order
// of their names. Members of archives, and what comes from "-" or a pipe, are saved in `folder`. Throws
// InputError.
TraceFiles trace_files_at(std::span<const std::string> paths, TemporaryFolder& folder);

// "a.json and 2 other files", from the first one's name and the number of all.
std::string files_phrase(const std::string& first, std::size_t count);

}  // namespace gpuwait::importing
