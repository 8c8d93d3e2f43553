#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "collectors/import/archive_reader.hpp"
#include "collectors/import/file_form.hpp"
#include "collectors/import/growth_budget.hpp"
#include "collectors/import/gzip_check.hpp"
#include "collectors/import/temporary_copy.hpp"

namespace gpuwait::importing {

// A file's content in memory, followed by `padding` zero bytes.
struct Content {
  static constexpr std::size_t padding = 64;

  std::unique_ptr<char, decltype(&std::free)> bytes{nullptr, &std::free};
  std::size_t size = 0;

  [[nodiscard]] std::string_view text() const { return {bytes.get(), size}; }
};

// A regular file, unpacked as it is read if it is compressed. Throws what rethrow_about() takes.
class InputFile {
 public:
  // A member of an archive comes with the archive's budget. Any other file gets one of its own.
  explicit InputFile(std::filesystem::path path, std::shared_ptr<GrowthBudget> budget = nullptr);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t size_on_disk() const { return size_on_disk_; }
  // Null for a plain file.
  [[nodiscard]] const Compression* compression() const { return compression_; }
  // The first few KiB of the content.
  [[nodiscard]] std::string_view head() const { return head_; }

  // The next part of the content, from its start on. Returns how many bytes that is: none at the end.
  std::size_t read(std::span<char> into);

  // Either of these reads the whole content, in place of read(), and refuses more than `limit` bytes.
  Content load(std::uint64_t limit);
  std::filesystem::path copy_to(TemporaryFolder& folder, std::uint64_t limit,
                                std::string_view extension = "");

 private:
  void start_reader();
  std::size_t unpack(std::span<char> into);
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::shared_ptr<GrowthBudget> budget_;
  Descriptor file_;
  ArchiveReader reader_;
  const Compression* compression_ = nullptr;
  std::optional<GzipCheck> gzip_check_;
  std::uint64_t size_on_disk_ = 0;
  std::uint64_t size_unpacked_ = 0;
  bool has_ended_ = false;
  std::string head_;
  std::size_t head_read_ = 0;
};

}  // namespace gpuwait::importing
