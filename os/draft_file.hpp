#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

#include "os/pending_file.hpp"

// Failures here are an InputError that names the path.
namespace gpuwait {

// With its parents, if need be.
void make_folder(const std::filesystem::path& folder);

// A file written under another name, where only its owner can read it, and removed unless it is put in place.
class DraftFile {
 public:
  explicit DraftFile(const std::filesystem::path& destination);

  void write(const std::function<void(std::ostream&)>& write_to) const;
  void put_in_place() const;

 private:
  std::filesystem::path destination_;
  mutable PendingFile draft_;
};

}  // namespace gpuwait
