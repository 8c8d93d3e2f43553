#include "trace/store/checksums.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include "trace/store/row_reader.hpp"
#include "trace/store/row_writer.hpp"

namespace gpuwait::file {

void Checksum::add(const void* bytes, std::size_t size) {
  pending_.push_back(2);
  put_varint(pending_, size);
  const std::span added(static_cast<const std::uint8_t*>(bytes), size);
  pending_.insert(pending_.end(), added.begin(), added.end());
  settle();
}

std::uint32_t Checksum::settle() {
  if (!pending_.empty()) crc_ = crc32_z(crc_, pending_.data(), pending_.size());
  pending_.clear();
  return crc_;
}

void write_checksums(OpenFile& file) {
  std::map<std::string, Checksum> tables = file.checksums;
  RowWriter rows(file, "checksums");
  for (auto& [table, checksum] : tables) rows.add(table, checksum.settle());
}

void verify_checksums(OpenFile& file) {
  if (!has_table(file.database, "checksums")) return;
  for (RowReader row(file, "checksums"); row.next();) {
    std::string table;
    std::uint32_t written = 0;
    row.read(table, written);
    if (file.checksums[table].settle() != written) {
      throw Defect(fmt::format(
          "table {:.40} does not match its checksum; if you edited it on purpose, drop the table checksums",
          table));
    }
  }
}

}  // namespace gpuwait::file
