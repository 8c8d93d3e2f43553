#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "cli/commands.hpp"
#include "text/error.hpp"

namespace gpuwait {

void plot_command(const std::string& csv_folder, const std::optional<std::string>& output) {
  namespace fs = std::filesystem;
  const fs::path script =
      (fs::read_symlink("/proc/self/exe").parent_path() / GPUWAIT_PLOT).lexically_normal();
  if (!fs::exists(script))
    throw RunError(script.string() + " is missing; install gpuwait again, with its share folder");
  const char* chosen = std::getenv("GPUWAIT_PYTHON");
  const char* python = chosen != nullptr && *chosen != '\0' ? chosen : "python3";
  const std::string output_option = "--output=" + output.value_or(csv_folder);
  // -B keeps Python's caches out of the installed folder.
  execlp(python, python, "-B", script.c_str(), output_option.c_str(), "--", csv_folder.c_str(), nullptr);
  throw InputError(fmt::format(
      "{}: {}. plot needs Python 3 with matplotlib: run `sudo apt install python3-matplotlib`, or "
      "name such a Python in GPUWAIT_PYTHON",
      python, std::strerror(errno)));
}

}  // namespace gpuwait
