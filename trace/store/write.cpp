#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "os/pending_file.hpp"
#include "os/standard_streams.hpp"
#include "text/error.hpp"
#include "trace/invariants.hpp"
#include "trace/store/file.hpp"
#include "trace/store/schema.hpp"
#include "trace/store/tables.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;

void fill(const PendingFile& pending, const Trace& trace) {
  // Nobody else sees the file before it is whole, so it needs no locks, journal or syncs of SQLite's.
  SQLite::Database database(pending.path(), SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, 0, "unix-none");
  // Every table takes at least a page: small pages keep a short run's file small.
  database.exec("PRAGMA page_size = 2048; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
  file::create_schema(database);
  file::OpenFile opened{database};
  file::write_provenance(opened, trace);
  file::write_plain_tables(opened, trace);
  file::write_packed_tables(opened, trace);
  file::write_checksums(opened);
  database.exec("COMMIT");
}

// Throws std::runtime_error with the reason why a rename to `path` would fail or do harm.
fs::path replaceable(const fs::path& path) {
  if (path.empty()) throw std::runtime_error("the name is empty");
  if (is_standard_stream(path)) {
    if (::isatty(claim_standard_output()) != 0)
      throw std::runtime_error("it is a terminal, and a trace is binary");
    return path;
  }
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::status_known(status)) throw std::system_error(error);
  if (fs::is_directory(status) || !path.has_filename()) throw std::runtime_error("it is a folder");
  if (fs::exists(status)) {
    if (!fs::is_regular_file(status)) throw std::runtime_error("it is not a regular file");
    if (::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
  }
  fs::path destination = fs::weakly_canonical(fs::absolute(path));
  if (fs::is_symlink(destination)) throw std::runtime_error("it is a link to a file that does not exist");
  if (!fs::is_directory(fs::absolute(path).parent_path()))
    throw std::runtime_error("its folder does not exist");
  return destination;
}

}  // namespace

TraceOutput::TraceOutput(fs::path path) : path_(std::move(path)) {
  try {
    destination_ = replaceable(path_);
    // Only a real write shows a read-only mount, a spent quota or a full disk.
    fill(PendingFile(destination_), Trace{});
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("{}: cannot write a trace there: {}; name another file with -o",
                                 output_name(path_), error.what()));
  }
}

void TraceOutput::write(const Trace& trace) const {
  try {
    check_invariants(trace);
    PendingFile pending(destination_);
    fill(pending, trace);
    pending.commit();
  } catch (const Defect& defect) {
    throw RunError(
        fmt::format("{}: not written, because the trace is inconsistent ({}); this is a bug in gpuwait",
                    path_.string(), defect.what()));
  } catch (const std::runtime_error& error) {
    throw RunError(fmt::format("{}: the trace could not be written: {}{}", output_name(path_), error.what(),
                               is_standard_stream(path_) ? "" : "; any earlier file is unchanged"));
  }
}

}  // namespace gpuwait
