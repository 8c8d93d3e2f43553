#pragma once

#include "collectors/record/spool_reader.hpp"

namespace gpuwait {

struct RecordedProcess {
  SpoolHead head;
  Trace trace;  // has no process if it has never done GPU work
  std::int64_t ops_read = 0;
};

using ChunkVisitor = std::function<void(const SpoolChunk&)>;

// "python3:4711 (rank 2)".
std::string process_name_of(const SpoolHead& head);

// What is known of a process beyond the chunks at hand.
struct BeyondChunks {
  bool has_worked = false;  // on the GPU; then its ranges are kept even if the chunks have no op
  bool goes_on = false;     // if not, it was cut short unless the chunks have its last
};

// `for_each_chunk` is called twice, and gives the same chunks or more the second time.
RecordedProcess assemble_process(const SpoolHead& head, const SpoolControl& control,
                                 const std::function<void(const ChunkVisitor&)>& for_each_chunk,
                                 BeyondChunks beyond = {});

// `on_read` sees each chunk twice.
std::optional<RecordedProcess> assemble_spool(const std::filesystem::path& file, const SpoolControl& control,
                                              const ChunkVisitor& on_read = {});

}  // namespace gpuwait
