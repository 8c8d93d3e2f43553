#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "trace/store/varint.hpp"

namespace SQLite {
class Database;
}

namespace gpuwait::file {

// The CRC-32 of a table's cells in their order. It is of the values and not of SQLite's pages, so that a file
// may be vacuumed or given an index.
class Checksum {
 public:
  void add_null() { pending_.push_back(0); }
  void add(std::int64_t number) {
    pending_.push_back(1);
    put_varint(pending_, zigzag(number));
    if (pending_.size() > most_pending) settle();
  }
  void add(const void* bytes, std::size_t size);
  std::uint32_t settle();

 private:
  static constexpr std::size_t most_pending = 1 << 14;

  std::vector<std::uint8_t> pending_;
  std::uint32_t crc_ = 0;
};

// A .gpuwait file that is being read or written, with the checksum of each table so far.
struct OpenFile {
  const SQLite::Database& database;
  std::map<std::string, Checksum> checksums;
};

// Both come after all other tables.
void write_checksums(OpenFile& file);
// Throws Defect if a table differs from what was written. A file with no checksums passes.
void verify_checksums(OpenFile& file);

}  // namespace gpuwait::file
