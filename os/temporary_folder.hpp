#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gpuwait {

// A folder in $TMPDIR that only its owner can enter. It is made when it is first needed, and is removed with
// this object, or by a signal that ends the program.
class TemporaryFolder {
 public:
  TemporaryFolder() = default;
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  // A path in the folder that nothing has yet: a number, and the extension. Throws std::system_error.
  std::filesystem::path new_path(std::string_view extension = "");

 private:
  std::string path_;
  int paths_given_ = 0;
};

}  // namespace gpuwait
