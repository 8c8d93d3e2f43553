#include "collectors/import/archive_members.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <exception>
#include <map>

#include "collectors/import/refusal.hpp"

namespace gpuwait::importing {
namespace {

// libarchive converts names to the thread's locale, and drops those that do not fit it.
class Utf8Locale {
 public:
  Utf8Locale() {
    for (const char* name : {"C.UTF-8", "en_US.UTF-8"}) {
      if (utf8_ == nullptr) utf8_ = ::newlocale(LC_CTYPE_MASK, name, nullptr);
    }
    before_ = ::uselocale(utf8_);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    ::uselocale(before_);
    if (utf8_ != nullptr) ::freelocale(utf8_);
  }

 private:
  locale_t utf8_ = nullptr;
  locale_t before_ = nullptr;
};

// Steps through the regular files and links of an archive.
class MemberReader {
 public:
  explicit MemberReader(InputFile& input)
      : input_(input), kind_(input.head().starts_with("PK") ? "zip" : "tar") {
    archive* const reader = reader_.get();
    archive_read_support_format_tar(reader);
    // In a plain file, the members that are not wanted need not be read.
    const bool can_seek = input.compression() == nullptr;
    (can_seek ? archive_read_support_format_zip_seekable
              : archive_read_support_format_zip_streamable)(reader);
    const int result = can_seek ? archive_read_open_filename(reader, input.path().c_str(), piece_.size())
                                : archive_read_open(reader, this, nullptr, &next_piece, nullptr);
    if (result != ARCHIVE_OK) fail();
  }
  MemberReader(const MemberReader&) = delete;
  MemberReader& operator=(const MemberReader&) = delete;

  // Moves to the next member and gives its name, or nothing at the end.
  std::optional<std::string> next() {
    for (int result = 0; (result = archive_read_next_header(reader_.get(), &entry_)) != ARCHIVE_EOF;) {
      // A warning is about a name or an attribute that could not be converted.
      if (result != ARCHIVE_OK && result != ARCHIVE_WARN) fail();
      if (archive_entry_filetype(entry_) != AE_IFREG && !is_link()) continue;
      const char* name = archive_entry_pathname(entry_);
      if (name == nullptr) name = archive_entry_pathname_utf8(entry_);
      // To leave it out could lose a rank unnoticed.
      if (name == nullptr) throw Refusal("the name of one of its members cannot be read; unpack it first");
      return name;
    }
    if (failure_) fail();
    // A tar ends in two empty blocks. libarchive also takes one that breaks off between two members.
    constexpr la_int64_t end_of_tar = 1024;
    if ((archive_format(reader_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
        archive_filter_bytes(reader_.get(), 0) - archive_read_header_position(reader_.get()) < end_of_tar)
      throw Refusal(
          "this tar lacks its end, so it is truncated or damaged and members may be missing; copy it again");
    // A compressed file's checksum comes after the archive's end.
    while (input_.compression() != nullptr && input_.read(piece_) > 0) {
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_link() const {
    return archive_entry_filetype(entry_) == AE_IFLNK || archive_entry_hardlink(entry_) != nullptr;
  }

  std::size_t read(std::span<char> into) {
    if (archive_entry_is_encrypted(entry_) != 0) throw Refusal("it needs a password; unpack it first");
    const la_ssize_t count = archive_read_data(reader_.get(), into.data(), into.size());
    if (count < 0) fail();
    return static_cast<std::size_t>(count);
  }

 private:
  // An exception must not pass through libarchive.
  static la_ssize_t next_piece(archive* /*reader*/, void* data, const void** piece) {
    MemberReader& self = *static_cast<MemberReader*>(data);
    try {
      *piece = self.piece_.data();
      return static_cast<la_ssize_t>(self.input_.read(self.piece_));
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  [[noreturn]] void fail() const {
    if (failure_) std::rethrow_exception(failure_);
    reader_.fail(kind_, input_.size_on_disk());
  }

  InputFile& input_;
  std::string_view kind_;
  std::vector<char> piece_ = std::vector<char>(std::size_t{1} << 16);
  std::exception_ptr failure_;
  Utf8Locale locale_;
  ArchiveReader reader_;
  archive_entry* entry_ = nullptr;
};

bool is_hidden_member(const std::filesystem::path& member) {
  return std::ranges::any_of(member, [](const auto& part) { return is_hidden_name(part.native()); });
}

// Without a leading "./", and cut to a length that a message can hold.
std::string shown_name(std::string_view member) {
  constexpr std::size_t longest = 400;
  while (member.starts_with("./") || member.starts_with('/')) member.remove_prefix(1);
  if (member.size() <= longest) return std::string(member);
  return fmt::format("{}...{}", member.substr(0, longest / 2), member.substr(member.size() - longest / 2));
}

}  // namespace

std::vector<TraceFile> unpack_traces(const std::string& name, InputFile& input, TemporaryFolder& folder,
                                     std::vector<std::string>& notes) {
  // A zip that begins with its end record. libarchive does not recognize it.
  if (input.head().starts_with("PK\5\6")) throw Refusal("this archive is empty");
  const auto budget = std::make_shared<GrowthBudget>(input.size_on_disk(), "the archive");
  // Of two members with one name the later counts, as when tar unpacks them.
  std::map<std::string, std::filesystem::path> copies;
  std::string other;
  MemberReader members(input);
  while (const std::optional<std::string> member = members.next()) {
    if (!has_trace_extension(*member) || is_hidden_member(*member)) {
      if (other.empty()) other = shown_name(*member);
      continue;
    }
    if (members.is_link()) {
      notes.push_back(fmt::format("skipped {}/{}: the archive holds only a link under that name", name,
                                  shown_name(*member)));
      continue;
    }
    TemporaryCopy copy(folder);
    copy.append_all([&](std::span<char> into) {
      const std::size_t count = members.read(into);
      budget->note(copy.path(), copy.size() + count);
      return count;
    });
    copies[shown_name(*member)] = copy.path();
  }
  if (copies.empty()) {
    throw Refusal(fmt::format(
        "this archive has no .gpuwait, .json, .sqlite or .nsys-rep file that is not hidden{}",
        other.empty() ? "" : ", only others such as " + other + "; unpack it, and name the trace"));
  }
  std::vector<TraceFile> files;
  files.reserve(copies.size());
  for (const auto& [member, path] : copies)
    files.push_back(
        {.name = fmt::format("{}/{}", name, member), .path = path, .found_in = name, .budget = budget});
  return files;
}

}  // namespace gpuwait::importing
