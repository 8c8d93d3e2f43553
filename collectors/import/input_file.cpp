#include "collectors/import/input_file.hpp"

#include <archive.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>

#include "collectors/import/foreign_file.hpp"
#include "collectors/import/refusal.hpp"

namespace gpuwait::importing {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t piece_size = std::size_t{1} << 20;

// Unlike a vector, realloc neither copies nor touches a large block's pages.
void reserve(Content& content, std::size_t size) {
  char* const old = content.bytes.release();
  char* const grown = static_cast<char*>(std::realloc(old, size + Content::padding));
  content.bytes.reset(grown == nullptr ? old : grown);
  if (grown == nullptr) throw std::bad_alloc();
}

void require_regular_file(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  // git-annex leaves a broken link in place of a file that it has not fetched.
  if (std::error_code no_link; error) {
    const std::string target = fs::read_symlink(path, no_link);
    const bool is_annexed = target.find(".git/annex/objects/") != std::string::npos;
    throw Refusal(is_annexed ? describe_foreign(target, "").value_or(error.message()) : error.message());
  }
  if (fs::is_directory(status)) throw Refusal("this is a folder; name a trace file");
  // Opening a pipe would wait for a writer.
  if (!fs::is_regular_file(status)) throw Refusal("this is not a regular file; save the trace to one first");
}

// Exactly one filter, so that layers of compression cannot hide work from the budget.
void add_filter(const ArchiveReader& reader, const Compression& compression) {
  const int code = compression.name == "gzip"   ? ARCHIVE_FILTER_GZIP
                   : compression.name == "zstd" ? ARCHIVE_FILTER_ZSTD
                   : compression.name == "xz"   ? ARCHIVE_FILTER_XZ
                                                : ARCHIVE_FILTER_BZIP2;
  // A libarchive that lacks a method warns here, and would start another program for it.
  if (archive_read_support_filter_by_code(ArchiveReader().get(), code) == ARCHIVE_OK &&
      archive_read_append_filter(reader.get(), code) == ARCHIVE_OK)
    return;
  throw Refusal(fmt::format("this gpuwait's libarchive was built without {}; unpack the file with {} first",
                            compression.name, compression.unpacker));
}

}  // namespace

InputFile::InputFile(fs::path path, std::shared_ptr<GrowthBudget> budget)
    : path_(std::move(path)), budget_(std::move(budget)), head_(head_size, '\0') {
  require_regular_file(path_);
  size_on_disk_ = fs::file_size(path_);
  if (!budget_) budget_ = std::make_shared<GrowthBudget>(size_on_disk_, "it");
  file_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (file_.get() < 0) throw std::system_error(errno, std::generic_category());
  compression_ = compression_of({head_.data(), read_fully(file_.get(), head_)});
  ::lseek(file_.get(), 0, SEEK_SET);
  start_reader();
  head_.resize(unpack(head_));
  if (head_.empty())
    throw Refusal(compression_ == nullptr ? "the file is empty"
                                          : "the file is empty or damaged: it unpacks to nothing");
}

void InputFile::start_reader() {
  if (compression_ != nullptr) add_filter(reader_, *compression_);
  if (compression_ != nullptr && compression_->name == "gzip")
    gzip_check_.emplace(file_.get(), size_on_disk_);
  archive_read_support_format_raw(reader_.get());
  archive_read_support_format_empty(reader_.get());
  // A file whose first block cannot be unpacked opens as an empty one. Only the error's text tells.
  if (archive_read_open_fd(reader_.get(), file_.get(), std::size_t{1} << 16) != ARCHIVE_OK ||
      archive_error_string(reader_.get()) != nullptr)
    fail();
  archive_entry* only_entry = nullptr;
  const int result = archive_read_next_header(reader_.get(), &only_entry);
  if (result != ARCHIVE_OK && result != ARCHIVE_EOF) fail();
  has_ended_ = result == ARCHIVE_EOF;
  if (has_ended_ && gzip_check_) gzip_check_->verify();
}

void InputFile::fail() const {
  if (gzip_check_) gzip_check_->verify();
  reader_.fail(compression_ == nullptr ? "plain" : compression_->name, size_on_disk_);
}

std::size_t InputFile::unpack(std::span<char> into) {
  if (has_ended_) return 0;
  const la_ssize_t result = archive_read_data(reader_.get(), into.data(), into.size());
  if (result < 0) fail();
  const auto count = static_cast<std::size_t>(result);
  size_unpacked_ += count;
  if (compression_ != nullptr) budget_->note(path_, size_unpacked_);
  has_ended_ = count < into.size();
  if (gzip_check_) gzip_check_->add(into.first(count));
  if (gzip_check_ && has_ended_) gzip_check_->verify();
  return count;
}

std::size_t InputFile::read(std::span<char> into) {
  if (head_read_ == head_.size()) return unpack(into);
  const std::size_t count = head_.copy(into.data(), into.size(), head_read_);
  head_read_ += count;
  return count;
}

Content InputFile::load(std::uint64_t limit) {
  check_size(size_on_disk_, limit);
  Content content;
  std::size_t room = std::max<std::size_t>(size_on_disk_, head_.size()) + piece_size;
  reserve(content, room);
  while (const std::size_t count = read({content.bytes.get() + content.size, piece_size})) {
    content.size += count;
    check_size(content.size, limit);
    if (content.size + piece_size > room) reserve(content, room *= 2);
  }
  std::fill_n(content.bytes.get() + content.size, Content::padding, '\0');
  return content;
}

fs::path InputFile::copy_to(TemporaryFolder& folder, std::uint64_t limit, std::string_view extension) {
  TemporaryCopy copy(folder, limit, extension);
  copy.append_all([&](std::span<char> into) { return read(into); });
  return copy.path();
}

}  // namespace gpuwait::importing
