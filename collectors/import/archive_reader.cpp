#include "collectors/import/archive_reader.hpp"

#include <archive.h>
#include <fmt/format.h>

#include <cerrno>
#include <new>
#include <system_error>

#include "collectors/import/refusal.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::importing {

ArchiveReader::ArchiveReader() : reader_(archive_read_new(), &archive_read_free) {
  if (!reader_) throw std::bad_alloc();
}

void ArchiveReader::fail(std::string_view data, std::uint64_t size) const {
  const int code = archive_errno(get());
  if (code == ENOMEM) throw std::bad_alloc();
  // libarchive uses these two for faults of the data.
  if (code > 0 && code != EILSEQ && code != EINVAL) throw std::system_error(code, std::generic_category());
  const char* text = archive_error_string(get());
  const std::string_view cause = text == nullptr ? "" : text;
  const auto says = [&](std::string_view words) { return cause.find(words) != std::string_view::npos; };
  // It has no code for a file that ends early. A zip without its end is not recognized at all.
  if (says("runcated") || says("No progress is possible") || says("Unrecognized archive format"))
    refuse_truncated(size);
  if (says("nsupported") || says("too much memory"))
    throw Refusal(fmt::format("gpuwait cannot read this {} data ({}); unpack it first", data, cause));
  throw Defect(fmt::format("its {} data is corrupt", data));
}

}  // namespace gpuwait::importing
