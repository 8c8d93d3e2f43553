#include "collectors/import/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>

#include "collectors/import/refusal.hpp"
#include "os/interruption.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::importing {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t head_size = 4096;
constexpr std::size_t piece_size = std::size_t{1} << 20;
// Traces shrink to between a 4th and a 25th. A file that is made to can shrink to a 1,000th.
constexpr std::uint64_t most_growth = 200;
constexpr std::uint64_t free_to_grow = std::uint64_t{64} << 20;

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void refuse_to_unzip(const std::string& cause) {
  throw Refusal(fmt::format(
      "cannot unzip it into the temporary folder: {}; set TMPDIR to another, or gunzip the file", cause));
}

// Unlike a vector, realloc neither copies nor touches a large block's pages.
void reserve(Content& content, std::size_t size) {
  char* const old = content.bytes.release();
  char* const grown = static_cast<char*>(std::realloc(old, size + Content::padding));
  content.bytes.reset(grown == nullptr ? old : grown);
  if (grown == nullptr) throw std::bad_alloc();
}

}  // namespace

void check_size(std::uint64_t size, std::uint64_t limit) {
  if (size <= limit) return;
  throw Refusal(fmt::format(
      "it holds more than {} GiB, the most that gpuwait reads in this form; record a shorter stretch",
      (limit + 1) >> 30));
}

TemporaryFile::TemporaryFile() {
  std::error_code error;
  path_ = fs::temp_directory_path(error) / "gpuwait-XXXXXX";
  if (error) refuse_to_unzip(error.message());
  descriptor_ = ::mkostemp(path_.data(), O_CLOEXEC);
  if (descriptor_ < 0) refuse_to_unzip(last_error());
  remember_temporary(path_.c_str());
}

TemporaryFile::~TemporaryFile() {
  ::close(descriptor_);
  ::unlink(path_.c_str());
  forget_temporary(path_.c_str());
}

void TemporaryFile::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) refuse_to_unzip(last_error());
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

InputFile::InputFile(const fs::path& path) : file_(nullptr, &gzclose) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw Refusal(error.message());
  if (fs::is_directory(status))
    throw Refusal("this is a folder with no .gpuwait, .json or .sqlite file; name a trace file");
  // Opening a pipe would wait for a writer.
  if (!fs::is_regular_file(status)) throw Refusal("this is not a regular file; save the trace to one first");
  size_on_disk_ = fs::file_size(path, error);
  if (error) throw Refusal(error.message());

  file_.reset(gzopen(path.c_str(), "rbe"));
  if (!file_) throw Refusal(last_error());
  gzbuffer(file_.get(), 1U << 16);
  head_.resize(head_size);
  head_.resize(read(head_.data(), head_size));
  if (head_.empty()) throw Refusal("the file is empty");
}

bool InputFile::gzipped() const { return gzdirect(file_.get()) == 0; }

std::size_t InputFile::read(char* into, std::size_t size) {
  const int count = gzread(file_.get(), into, static_cast<unsigned>(size));
  // A stream that is cut short reads like a whole one: only the error code tells.
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_BUF_ERROR) {
    throw Refusal(
        fmt::format("the file is truncated after {} bytes; copy or record it again", size_on_disk_));
  }
  if (code == Z_ERRNO) throw Refusal(last_error());
  if (code != Z_OK || count < 0) throw Defect("its gzip data is corrupt");
  size_read_ += count;
  if (size_read_ > std::max(free_to_grow, most_growth * size_on_disk_) && gzipped()) {
    throw Refusal(fmt::format("it unzips to more than {} times its size; if it is a trace, gunzip it first",
                              most_growth));
  }
  return static_cast<std::size_t>(count);
}

Content InputFile::load(std::uint64_t limit) {
  check_size(size_on_disk_, limit);
  Content content;
  std::size_t room = std::max<std::size_t>(size_on_disk_, head_.size()) + piece_size;
  reserve(content, room);
  content.size = head_.copy(content.bytes.get(), head_.size());
  while (const std::size_t count = read(content.bytes.get() + content.size, piece_size)) {
    content.size += count;
    check_size(content.size, limit);
    if (content.size + piece_size > room) reserve(content, room *= 2);
  }
  std::fill_n(content.bytes.get() + content.size, Content::padding, '\0');
  return content;
}

void InputFile::copy_to(const TemporaryFile& copy, std::uint64_t limit) {
  copy.append(head_);
  std::uint64_t size = head_.size();
  std::string piece(piece_size, '\0');
  while (const std::size_t count = read(piece.data(), piece.size())) {
    size += count;
    check_size(size, limit);
    copy.append({piece.data(), count});
  }
}

}  // namespace gpuwait::importing
