#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "collectors/cupti/spool.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// Calls `visit` with each whole chunk of a process's file, which may still be growing. Absent if the process
// has not written its head yet.
std::optional<SpoolHead> read_spool(const std::filesystem::path& file,
                                    const std::function<void(SpoolChunk&)>& visit);

struct RecordedProcess {
  SpoolHead head;
  Trace trace;  // has no process if it did no GPU work
  std::int64_t ops_read = 0;
};

std::optional<RecordedProcess> assemble_spool(const std::filesystem::path& file, const SpoolControl& control);

}  // namespace gpuwait
