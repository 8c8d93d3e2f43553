#pragma once

#include <cstdint>
#include <span>

namespace gpuwait::importing {

// libarchive ignores gzip's checksums, so that it would read a damaged file as another trace.
class GzipCheck {
 public:
  // `file` is an open gzip file of `size` bytes.
  GzipCheck(int file, std::uint64_t size) : file_(file), size_(size) {}

  // Takes the unpacked content, piece by piece.
  void add(std::span<const char> content);

  // Call this once reading has ended or failed. Throws a Refusal if the file is cut short, and a Defect if it
  // is corrupt.
  void verify() const;

 private:
  [[nodiscard]] bool matches_trailer() const;

  int file_;
  std::uint64_t size_;
  std::uint32_t checksum_ = 0;
  std::uint32_t length_ = 0;  // modulo 2^32, as in the file
};

}  // namespace gpuwait::importing
