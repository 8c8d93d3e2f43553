#include "os/draft_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "text/error.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_to_write(const fs::path& path, const std::error_code& error) {
  throw InputError(
      fmt::format("{}: cannot write: {}; choose a folder that you can write to and that has room",
                  path.string(), error.message()));
}

}  // namespace

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) refuse_to_write(folder, error);
}

DraftFile::DraftFile(const fs::path& destination) try
    : destination_(destination), draft_(fs::absolute(destination)) {
} catch (const std::system_error& error) {
  refuse_to_write(destination, error.code());
}

void DraftFile::write(const std::function<void(std::ostream&)>& write_to) const {
  std::error_code ignored;
  // Left to the rename, this would fail when other files had already been replaced.
  if (fs::is_directory(destination_, ignored))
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

}  // namespace gpuwait
