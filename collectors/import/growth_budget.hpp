#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>

namespace gpuwait::importing {

// How much a compressed file may unpack to, or all the members of an archive together. Threads can share one.
class GrowthBudget {
 public:
  // `subject` is what the refusal calls the packed file: "it" or "the archive".
  GrowthBudget(std::uint64_t packed_size, std::string subject);

  // Notes that `file` has come to `size` bytes, and throws a Refusal if the files together are then too
  // large. A file that is read twice counts once.
  void note(const std::filesystem::path& file, std::uint64_t size);

 private:
  std::uint64_t limit_;
  std::string subject_;
  std::mutex mutex_;
  std::map<std::string, std::uint64_t> sizes_;
  std::uint64_t total_ = 0;
};

}  // namespace gpuwait::importing
