#pragma once

#include <filesystem>
#include <string>

#include "os/temporary_folder.hpp"

namespace gpuwait {

// A file that only its owner can read, beside `destination`. It takes that place in one step or is removed.
// If the destination is "-", standard output is claimed at once, the file lies in a temporary folder, and
// commit() copies it there.
// Failures are std::system_error.
class PendingFile {
 public:
  explicit PendingFile(std::filesystem::path destination);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  [[nodiscard]] const std::string& path() const { return path_; }

  // It gets the permissions of the file that it replaces, or else those of any new file.
  void commit();

 private:
  std::filesystem::path destination_;
  TemporaryFolder folder_;
  std::string path_;
  int descriptor_;
  bool committed_ = false;
};

}  // namespace gpuwait
