#include "collectors/window/parked_snapshot.hpp"

#include <fstream>

#include "collectors/record/spool_reader.hpp"
#include "text/error.hpp"

namespace gpuwait {

ParkedSnapshot::ParkedSnapshot(WindowSnapshot snapshot, std::filesystem::path file)
    : without_records_(std::move(snapshot)), file_(std::move(file)) {
  std::ofstream out(file_, std::ios::binary);
  out << spool_start({});
  for (ProcessSnapshot& process : without_records_.processes) {
    for (std::shared_ptr<const KeptChunk>& kept : process.chunks) {
      out << spool_frame(kept->chunk);
      kept = std::make_shared<KeptChunk>(KeptChunk{.written = kept->written});
    }
  }
  if (out.flush()) return;
  remove_file();
  throw RunError("its records could not be written; the disk may be full");
}

void ParkedSnapshot::remove_file() const {
  std::error_code gone;
  std::filesystem::remove(file_, gone);
}

WindowSnapshot ParkedSnapshot::whole() const {
  std::deque<SpoolChunk> chunks;
  read_spool(file_, [&](SpoolChunk& chunk) { chunks.push_back(std::move(chunk)); });
  WindowSnapshot snapshot = without_records_;
  for (ProcessSnapshot& process : snapshot.processes) {
    for (std::shared_ptr<const KeptChunk>& kept : process.chunks) {
      if (chunks.empty())
        throw RunError(file_.string() + " was removed or cut short while it held the records");
      kept = std::make_shared<KeptChunk>(
          KeptChunk{.chunk = std::move(chunks.front()), .written = kept->written});
      chunks.pop_front();
    }
  }
  return snapshot;
}

}  // namespace gpuwait
