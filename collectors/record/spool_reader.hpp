#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "collectors/spool/spool.hpp"
#include "trace/trace.hpp"

// A damaged file is a RunError.
namespace gpuwait {

// Calls `visit` with each whole chunk of a process's file, which may still be growing. Absent if the process
// has not written its head yet.
std::optional<SpoolHead> read_spool(const std::filesystem::path& file,
                                    const std::function<void(SpoolChunk&)>& visit);

std::optional<SpoolHead> read_spool_head(const std::filesystem::path& file);

// Of a watched process. Absent until all of it has been written.
std::optional<SpoolChunk> read_chunk(const std::filesystem::path& file);

}  // namespace gpuwait
