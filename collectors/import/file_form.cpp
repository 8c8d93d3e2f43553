#include "collectors/import/file_form.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace gpuwait::importing {
namespace {

using namespace std::string_view_literals;

constexpr auto compressions = std::to_array<Compression>({
    {"\x1F\x8B", "gzip", ".gz", "gunzip"},
    {"\x28\xB5\x2F\xFD", "zstd", ".zst", "unzstd"},
    {"\x50\x2A\x4D\x18", "zstd", ".zstd", "unzstd"},  // pzstd starts with a frame that is to be skipped
    {"\xFD\x37\x7A\x58\x5A", "xz", ".xz", "unxz"},
    {"BZh", "bzip2", ".bz2", "bunzip2"},
});

bool starts_like_archive(std::string_view head) {
  const std::string_view tar_magic = head.substr(std::min<std::size_t>(257, head.size()));
  return head.starts_with("PK\3\4") || head.starts_with("PK\5\6") || tar_magic.starts_with("ustar\0"sv) ||
         tar_magic.starts_with("ustar  \0"sv);
}

bool starts_like_json(std::string_view head) {
  const auto past = [&](std::string_view letters) {
    return head.substr(std::min(head.find_first_not_of(letters), head.size()));
  };
  head = without_byte_order_mark(head);
  if (!past(" \t\r\n").starts_with('[')) return past(" \t\r\n").starts_with('{');
  // A table of TOML, such as [[task]], starts with a bracket too. JSON has only three bare words.
  const std::string_view first = past(" \t\r\n[");
  return first.empty() || std::isalpha(static_cast<unsigned char>(first.front())) == 0 ||
         first.starts_with("true") || first.starts_with("false") || first.starts_with("null");
}

}  // namespace

Form form_of(std::string_view head) {
  if (head.starts_with("SQLite format 3\0"sv)) return Form::database;
  if (head.starts_with("NVIDIA Tegra Profiler Report")) return Form::nsight_report;
  if (compression_of(head) != nullptr) return Form::compressed;
  // A tar starts with the name of its first member, which may look like JSON.
  if (starts_like_archive(head)) return Form::archive;
  return starts_like_json(head) ? Form::json : Form::other;
}

const Compression* compression_of(std::string_view head) {
  for (const Compression& compression : compressions) {
    if (head.starts_with(compression.magic)) return &compression;
  }
  return nullptr;
}

std::string_view without_compression_extension(std::string_view name) {
  for (const Compression& compression : compressions) {
    if (name.ends_with(compression.extension))
      return name.substr(0, name.size() - compression.extension.size());
  }
  return name;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

}  // namespace gpuwait::importing
