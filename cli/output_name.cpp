#include "cli/output_name.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace gpuwait {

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

}  // namespace gpuwait
