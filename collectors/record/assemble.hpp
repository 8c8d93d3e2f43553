#pragma once

#include "collectors/record/spool_reader.hpp"

namespace gpuwait {

struct RecordedProcess {
  SpoolHead head;
  Trace trace;  // has no process if it did no GPU work
  std::int64_t ops_read = 0;
};

using ChunkVisitor = std::function<void(const SpoolChunk&)>;

// "python3:4711 (rank 2)".
std::string process_name_of(const SpoolHead& head);

// `for_each_chunk` is called twice, and gives the same chunks or more the second time. Unless the process
// `goes_on`, it was cut short if they lack its last.
RecordedProcess assemble_process(const SpoolHead& head, const SpoolControl& control,
                                 const std::function<void(const ChunkVisitor&)>& for_each_chunk,
                                 bool goes_on);

// `on_read` sees each chunk twice.
std::optional<RecordedProcess> assemble_spool(const std::filesystem::path& file, const SpoolControl& control,
                                              const ChunkVisitor& on_read = {});

}  // namespace gpuwait
