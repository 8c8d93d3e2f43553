#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace gpuwait::importing {

// A file's content in memory, followed by `padding` zero bytes.
struct Content {
  static constexpr std::size_t padding = 64;

  std::unique_ptr<char, decltype(&std::free)> bytes{nullptr, &std::free};
  std::size_t size = 0;

  [[nodiscard]] std::string_view text() const { return {bytes.get(), size}; }
};

// Throws a Refusal for more than `limit` bytes.
void check_size(std::uint64_t size, std::uint64_t limit);

// A file in the temporary folder that only its owner can read, removed with this object.
class TemporaryFile {
 public:
  TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  void append(std::string_view bytes) const;
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  int descriptor_ = -1;
};

// A regular file, unzipped as it is read if it is gzipped. Throws Refusal and Defect.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  [[nodiscard]] bool gzipped() const;
  // The first few KiB of the content.
  [[nodiscard]] std::string_view head() const { return head_; }

  // Either of these reads the whole content, once, and refuses more than `limit` bytes.
  Content load(std::uint64_t limit);
  void copy_to(const TemporaryFile& copy, std::uint64_t limit);

 private:
  std::size_t read(char* into, std::size_t size);

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::uint64_t size_on_disk_ = 0;
  std::uint64_t size_read_ = 0;
  std::string head_;
};

}  // namespace gpuwait::importing
