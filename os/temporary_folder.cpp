#include "os/temporary_folder.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "os/interruption.hpp"

namespace gpuwait {

TemporaryFolder::~TemporaryFolder() {
  if (path_.empty()) return;
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  forget_temporary(path_.c_str());
}

std::filesystem::path TemporaryFolder::new_path(std::string_view extension) {
  if (path_.empty()) {
    std::string made = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "gpuwait-XXXXXX";
    if (::mkdtemp(made.data()) == nullptr) throw std::system_error(errno, std::generic_category());
    path_ = std::move(made);
    remember_temporary(path_.c_str());
  }
  return fmt::format("{}/{}{}", path_, ++paths_given_, extension);
}

}  // namespace gpuwait
