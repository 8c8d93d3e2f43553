#include "os/output_files.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <deque>
#include <fstream>
#include <iostream>
#include <string_view>
#include <system_error>

#include "os/standard_streams.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_to_write(const fs::path& path, const std::error_code& error) {
  if (is_standard_stream(path))
    throw InputError("cannot write to standard output, by way of the temporary folder: " + error.message());
  throw InputError(
      fmt::format("{}: cannot write: {}; choose a folder that you can write to and that has room",
                  path.string(), error.message()));
}

// With links followed, so that it is the file that is replaced and not the link.
fs::path resolved(const fs::path& path) {
  if (is_standard_stream(path)) return path;
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : target;
}

// What the file is, if it is one that people give to gpuwait. Empty for anything else, and for our own
// reports.
std::string_view kind_of_input(const fs::path& path) {
  if (std::error_code ignored; is_standard_stream(path) || !fs::is_regular_file(path, ignored)) return "";
  std::string head(4096, '\0');
  head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
  if (head.empty()) return "";
  const fs::path extension = resolved(path).extension();
  if (extension == ".toml") return "a scenario or a budget";
  const std::size_t first = head.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  const bool is_json = first != std::string::npos && (head[first] == '{' || head[first] == '[');
  // No report has a zero byte, and every binary or compressed trace does.
  const bool is_trace = extension == ".gpuwait" || head.find('\0') != std::string::npos ||
                        head.starts_with("\x1F\x8B") || head.starts_with("\x28\xB5\x2F\xFD") ||
                        head.starts_with("BZh") || head.starts_with("NVIDIA Tegra Profiler Report") ||
                        (is_json && !head.starts_with(perfetto_start));
  return is_trace ? "a trace, or may be one" : "";
}

}  // namespace

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) refuse_to_write(folder, error);
}

DraftFile::DraftFile(const fs::path& destination) try
    : destination_(destination),
      draft_(is_standard_stream(destination) ? destination : fs::absolute(destination)) {
  if (const std::string_view kind = kind_of_input(destination); !kind.empty()) {
    throw InputError(
        fmt::format("{} is {}, and a report will not replace it; give the report a name of its own, or "
                    "remove that file first",
                    destination.string(), kind));
  }
} catch (const std::system_error& error) {
  refuse_to_write(destination, error.code());
}

void DraftFile::write(const std::function<void(std::ostream&)>& write_to) const {
  std::error_code ignored;
  // Left to the rename, this would fail when other files had already been replaced.
  if (!is_standard_stream(destination_) && fs::is_directory(destination_, ignored))
    refuse_to_write(destination_, make_error_code(std::errc::is_a_directory));
  std::ofstream out;
  out.exceptions(std::ios::failbit | std::ios::badbit);
  try {
    out.open(draft_.path(), std::ios::binary);
    write_to(out);
    out.close();
  } catch (const std::ios::failure&) {
    refuse_to_write(destination_, {errno == 0 ? EIO : errno, std::generic_category()});
  }
}

void DraftFile::put_in_place() const {
  try {
    draft_.commit();
  } catch (const std::system_error& error) {
    refuse_to_write(destination_, error.code());
  }
}

std::string new_output_name(std::string stem, const std::string& extension) {
  // The stem is the user's text: it must not lead to another folder, or read as an option.
  stem = stem.substr(0, 80);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  if (stem.starts_with('-')) stem.front() = '_';
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  ::tzset();
  ::localtime_r(&now, &local);
  // The process id keeps apart two runs that start in the same second.
  stem += fmt::format("-{:%Y%m%d-%H%M%S}-{}", local, getpid());
  while (std::filesystem::exists(stem + extension)) stem += '_';
  return stem + extension;
}

void OutputFiles::reserve(const std::string& flag, const std::string& path) {
  if (is_standard_stream(path)) {
    if (!standard_output_flag_.empty()) {
      throw InputError(fmt::format("{} -: {} already writes to standard output; name a file for one of them",
                                   flag, standard_output_flag_));
    }
    standard_output_flag_ = flag;
    return;
  }
  for (const std::string& other : taken_) {
    if (resolved(other) == resolved(path))
      throw InputError(fmt::format(
          "{} {}: this command already reads or writes that file; choose another name", flag, path));
  }
  taken_.push_back(path);
}

void OutputFiles::add(const std::string& flag, const std::optional<std::string>& path, Writer writer) {
  if (!path) return;
  if (std::error_code ignored; path->empty() || fs::is_other(*path, ignored))
    throw InputError(fmt::format("{} {}: name an ordinary file, or - for standard output", flag, *path));
  reserve(flag, *path);
  DraftFile(resolved(*path)).write([](std::ostream& /*out*/) {});
  // Standard output stays last, so that a reader that leaves early does not cost the other files.
  const bool ends_in_stream = !files_.empty() && is_standard_stream(files_.back().first);
  files_.emplace(files_.end() - (ends_in_stream ? 1 : 0), *path, std::move(writer));
}

void OutputFiles::write(const std::function<void()>& meanwhile) const {
  std::deque<DraftFile> drafts;
  for (const auto& [path, writer] : files_) drafts.emplace_back(resolved(path)).write(writer);
  if (meanwhile) meanwhile();
  for (const DraftFile& draft : drafts) draft.put_in_place();
  for (const auto& [path, writer] : files_) {
    if (!is_standard_stream(path)) std::cerr << "Wrote " << printable(path) << '\n';
  }
}

}  // namespace gpuwait
