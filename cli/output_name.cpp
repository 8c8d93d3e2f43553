#include "cli/output_name.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "text/error.hpp"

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

std::string expand_output_name(const std::string& pattern, const SpoolHead& process) {
  const auto refusal = [&](const char* problem) {
    return InputError(fmt::format("-o {}: {}", pattern, problem));
  };
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%') {
      name += pattern[at];
      continue;
    }
    const char letter = pattern[++at];
    if (letter == 'p' || letter == 'r') {
      // Which folders they would name is not known before the program has run.
      if (pattern.find('/', at) != std::string::npos)
        throw refusal("%p and %r belong in the file's name, not in a folder's");
      name += letter == 'p' ? std::to_string(process.pid) : process.rank;
      if (letter == 'r' && process.rank.empty()) name += '0';
    } else if (letter == 'h' || letter == '%') {
      name += letter == 'h' ? process.host : "%";
    } else {
      throw refusal("after % comes h (host), p (pid), r (rank), or another % for the sign itself");
    }
  }
  return name;
}

}  // namespace gpuwait
