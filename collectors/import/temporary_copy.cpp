#include "collectors/import/temporary_copy.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <system_error>

#include "collectors/import/refusal.hpp"

namespace gpuwait::importing {
namespace {

[[noreturn]] void refuse_to_copy(const std::system_error& error) {
  throw Refusal(fmt::format(
      "cannot unpack it into the temporary folder: {}; set TMPDIR to another, or give it as a plain file",
      error.code().message()));
}

}  // namespace

TemporaryCopy::TemporaryCopy(TemporaryFolder& folder, std::uint64_t limit, std::string_view extension)
    : limit_(limit) {
  try {
    path_ = folder.new_path(extension);
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (file_.get() < 0) throw std::system_error(errno, std::generic_category());
  } catch (const std::system_error& error) {
    refuse_to_copy(error);
  }
}

void TemporaryCopy::append(std::string_view bytes) {
  size_ += bytes.size();
  check_size(size_, limit_);
  try {
    write_fully(file_.get(), bytes);
  } catch (const std::system_error& error) {
    refuse_to_copy(error);
  }
}

}  // namespace gpuwait::importing
