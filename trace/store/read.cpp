#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <string_view>
#include <system_error>

#include "text/error.hpp"
#include "trace/invariants.hpp"
#include "trace/store/file.hpp"
#include "trace/store/schema.hpp"
#include "trace/store/tables.hpp"
#include "trace/store/untrusted_database.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

// Before SQLite sees the file: it would wait on a pipe, take an empty file for a database, and fill a last
// page that is cut short with zeros.
void identify(const fs::path& path) {
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", path.string(), cause));
  };
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw refusal(error.message());
  if (fs::is_directory(status)) throw refusal("this is a folder; name a .gpuwait file");
  if (!fs::is_regular_file(status)) throw refusal("this is not a regular file; save the trace to one first");

  const std::uintmax_t size = fs::file_size(path, error);
  if (error) throw refusal(error.message());
  if (size == 0) throw refusal("the file is empty");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw refusal(std::generic_category().message(errno));
  std::string header(100, '\0');
  stream.read(header.data(), std::ssize(header));
  if (!header.starts_with("SQLite format 3\0"sv))
    throw refusal("this is not a .gpuwait file; `gpuwait run` writes one");
  const std::uint64_t page_size = file::header_field(header, 16, 2);
  const std::uint64_t pages = file::header_field(header, 28, 4);
  const std::uint64_t version = file::header_field(header, 60, 4);
  const std::uint64_t application_id = file::header_field(header, 68, 4);
  if (size < header.size() || size < page_size * pages) {
    throw refusal(fmt::format("the file is truncated after {} bytes; copy or record it again", size));
  }
  if (application_id != file::application_id) {
    throw refusal("this is an SQLite database, but not a .gpuwait file; `gpuwait run` writes one");
  }
  if (version > file::format_version) {
    throw refusal(
        fmt::format("the file has format version {} and this gpuwait reads up to {}; use a newer gpuwait",
                    version, file::format_version));
  }
  if (version == 0) throw Defect("it has no format version");
}

Trace read_tables(const fs::path& path) {
  SQLite::Database database = file::open_untrusted(path);
  Trace trace;
  file::OpenFile opened{database};
  file::read_provenance(opened, trace);
  file::read_plain_tables(opened, trace);
  file::read_packed_tables(opened, trace);
  check_invariants(trace);
  file::verify_checksums(opened);
  if (file::version_of(database) == 1) file::migrate_version_1(trace);
  return trace;
}

}  // namespace

Trace read_trace(const fs::path& path) {
  const auto damage = [&](const std::exception& cause) {
    return InputError(
        fmt::format("{}: the file is damaged ({}); copy or record it again", path.string(), cause.what()));
  };
  try {
    identify(path);
    return read_tables(path);
  } catch (const Defect& defect) {
    throw damage(defect);
  } catch (const SQLite::Exception& error) {
    throw damage(error);
  }
}

}  // namespace gpuwait
