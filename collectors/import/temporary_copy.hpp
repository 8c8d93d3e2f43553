#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "os/descriptor.hpp"
#include "os/temporary_folder.hpp"

namespace gpuwait::importing {

// The most that gpuwait unpacks or saves into one temporary file.
inline constexpr std::uint64_t copy_limit = std::uint64_t{64} << 30;

// A new file in a temporary folder, which outlasts this object. Failures are Refusals.
class TemporaryCopy {
 public:
  explicit TemporaryCopy(TemporaryFolder& folder, std::uint64_t limit = copy_limit,
                         std::string_view extension = "");

  void append(std::string_view bytes);

  // `read` fills a std::span<char> and returns how many bytes it put there: none at the end.
  void append_all(auto&& read) {
    std::string piece(std::size_t{1} << 16, '\0');
    while (const std::size_t count = read(std::span<char>(piece))) append({piece.data(), count});
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  std::filesystem::path path_;
  Descriptor file_;
  std::uint64_t limit_;
  std::uint64_t size_ = 0;
};

}  // namespace gpuwait::importing
