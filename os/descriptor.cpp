#include "os/descriptor.hpp"

#include <poll.h>

#include <system_error>

namespace gpuwait {
namespace {

// Returns if the call that failed is worth repeating. A pipe that we inherit may be non-blocking.
void await_or_throw(int descriptor, short event) {
  if (errno != EINTR && errno != EAGAIN) throw std::system_error(errno, std::generic_category());
  pollfd awaited{.fd = descriptor, .events = event, .revents = 0};
  ::poll(&awaited, 1, -1);
}

}  // namespace

std::size_t read_fully(int descriptor, std::span<char> into) {
  std::size_t filled = 0;
  while (filled < into.size()) {
    const ssize_t count = ::read(descriptor, into.data() + filled, into.size() - filled);
    if (count == 0) break;
    if (count < 0) await_or_throw(descriptor, POLLIN);
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  return filled;
}

void write_fully(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0) await_or_throw(descriptor, POLLOUT);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace gpuwait
