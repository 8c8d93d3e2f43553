#include "collectors/import/gzip_check.hpp"

#include <endian.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <memory>
#include <new>
#include <system_error>
#include <vector>

#include "collectors/import/refusal.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::importing {

void GzipCheck::add(std::span<const char> content) {
  checksum_ = static_cast<std::uint32_t>(
      crc32_z(checksum_, reinterpret_cast<const Bytef*>(content.data()), content.size()));
  length_ += static_cast<std::uint32_t>(content.size());
}

bool GzipCheck::matches_trailer() const {
  std::array<std::uint32_t, 2> trailer{};
  const off_t place = static_cast<off_t>(size_) - static_cast<off_t>(sizeof trailer);
  // Eight zeros are the trailer of an empty file, but also the end of one that a crash left unwritten.
  return length_ != 0 && ::pread(file_, trailer.data(), sizeof trailer, place) == sizeof trailer &&
         le32toh(trailer[0]) == checksum_ && le32toh(trailer[1]) == length_;
}

// Gzip files that were joined end to end have a checksum each, and only a second pass finds those.
void GzipCheck::verify() const {
  if (matches_trailer()) return;
  constexpr int with_gzip_header = 16;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, &inflateEnd);
  std::vector<Bytef> packed(std::size_t{1} << 16);
  std::vector<Bytef> unpacked(packed.size());
  off_t offset = 0;
  for (int result = Z_OK;;) {
    if (stream.avail_in == 0) {
      const ssize_t count = ::pread(file_, packed.data(), packed.size(), offset);
      if (count < 0) throw std::system_error(errno, std::generic_category());
      offset += count;
      stream.next_in = packed.data();
      stream.avail_in = static_cast<uInt>(count);
    }
    // Like gunzip, this ignores what follows the last of them, such as padding.
    if (result == Z_STREAM_END && (stream.avail_in == 0 || *stream.next_in != 0x1F)) return;
    if (result == Z_STREAM_END) inflateReset(&stream);
    stream.next_out = unpacked.data();
    stream.avail_out = static_cast<uInt>(unpacked.size());
    result = inflate(&stream, Z_NO_FLUSH);
    if (result == Z_BUF_ERROR) refuse_truncated(size_);
    if (result != Z_OK && result != Z_STREAM_END) throw Defect("its gzip data is corrupt");
  }
}

}  // namespace gpuwait::importing
