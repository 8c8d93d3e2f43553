#pragma once

#include <cstddef>
#include <string_view>

// Tells what a file is from its first bytes.
namespace gpuwait::importing {

// So many bytes are enough for that.
inline constexpr std::size_t head_size = 4096;

enum class Form { database, json, nsight_report, archive, compressed, other };

Form form_of(std::string_view head);

struct Compression {
  std::string_view magic;
  std::string_view name;
  std::string_view extension;
  std::string_view unpacker;  // the command that undoes it
};

// Null if the file is not compressed in a way that gpuwait reads.
const Compression* compression_of(std::string_view head);

// "a.json" for "a.json.zst", and for "a.json".
std::string_view without_compression_extension(std::string_view name);

std::string_view without_byte_order_mark(std::string_view text);

}  // namespace gpuwait::importing
