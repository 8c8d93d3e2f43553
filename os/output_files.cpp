#include "os/output_files.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <iostream>

#include "text/error.hpp"
#include "text/printable.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;

// With links followed, so that it is the file that is replaced and not the link.
fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : target;
}

}  // namespace

std::string new_output_name(std::string stem, const std::string& extension) {
  // The stem is the user's text: it must not lead to another folder, or read as an option.
  stem = stem.substr(0, 80);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  if (stem.starts_with('-')) stem.front() = '_';
  // The process id keeps apart two runs that start in the same second.
  stem += fmt::format("-{:%Y%m%d-%H%M%S}-{}", fmt::localtime(std::time(nullptr)), getpid());
  while (std::filesystem::exists(stem + extension)) stem += '_';
  return stem + extension;
}

void OutputFiles::reserve(const std::string& flag, const std::string& path) {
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
    throw InputError(fmt::format("{} {}: name an ordinary file", flag, *path));
  reserve(flag, *path);
  DraftFile(resolved(*path)).write([](std::ostream& /*out*/) {});
  files_.emplace_back(*path, std::move(writer));
}

void OutputFiles::write(const std::function<void()>& meanwhile) const {
  std::deque<DraftFile> drafts;
  for (const auto& [path, writer] : files_) drafts.emplace_back(resolved(path)).write(writer);
  if (meanwhile) meanwhile();
  for (const DraftFile& draft : drafts) draft.put_in_place();
  for (const auto& [path, writer] : files_) std::cerr << "Wrote " << printable(path) << '\n';
}

}  // namespace gpuwait
