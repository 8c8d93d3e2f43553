#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

struct archive;

namespace gpuwait::importing {

// Owns one of libarchive's readers.
class ArchiveReader {
 public:
  ArchiveReader();

  [[nodiscard]] archive* get() const { return reader_.get(); }

  // Throws the reader's last error. `data` is what was being read, such as "zstd", and `size` is the file's.
  [[noreturn]] void fail(std::string_view data, std::uint64_t size) const;

 private:
  std::unique_ptr<archive, int (*)(archive*)> reader_;
};

}  // namespace gpuwait::importing
