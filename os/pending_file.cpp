#include "os/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "os/descriptor.hpp"
#include "os/interruption.hpp"
#include "os/standard_streams.hpp"

namespace gpuwait {
namespace {

int check_errno(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

mode_t permissions_for(const std::filesystem::path& destination) {
  struct stat earlier{};
  if (::stat(destination.c_str(), &earlier) == 0) return earlier.st_mode & ACCESSPERMS;
  // The mask can only be read by setting it. It is set to a strict one, in case another thread makes a file
  // meanwhile.
  const mode_t mask = ::umask(S_IRWXG | S_IRWXO);
  ::umask(mask);
  return DEFFILEMODE & ~mask;
}

// Makes a rename outlast a power cut, where the file system can.
void sync_folder(const std::filesystem::path& folder) {
  const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (opened.get() >= 0) ::fsync(opened.get());
}

std::filesystem::path draft_pattern(const std::filesystem::path& destination, TemporaryFolder& folder) {
  if (!is_standard_stream(destination)) return destination.parent_path() / ".gpuwait-XXXXXX";
  claim_standard_output();
  return folder.new_path("-XXXXXX");
}

void send_to_standard_output(int file) {
  std::string piece(std::size_t{1} << 16, '\0');
  while (const std::size_t count = read_fully(file, piece))
    write_fully(claim_standard_output(), {piece.data(), count});
  release_standard_output();
}

}  // namespace

PendingFile::PendingFile(std::filesystem::path destination)
    : destination_(std::move(destination)),
      path_(draft_pattern(destination_, folder_)),
      descriptor_(check_errno(::mkostemp(path_.data(), O_CLOEXEC))) {
  remember_temporary(path_.c_str());
}

PendingFile::~PendingFile() {
  ::close(descriptor_);
  if (!committed_) ::unlink(path_.c_str());
  forget_temporary(path_.c_str());
}

void PendingFile::commit() {
  if (is_standard_stream(destination_)) {
    send_to_standard_output(descriptor_);
    return;
  }
  check_errno(::fsync(descriptor_));
  // Some file systems have no permissions to set, which is no reason to lose a trace.
  ::fchmod(descriptor_, permissions_for(destination_));
  check_errno(std::rename(path_.c_str(), destination_.c_str()));
  committed_ = true;
  sync_folder(destination_.parent_path());
}

}  // namespace gpuwait
