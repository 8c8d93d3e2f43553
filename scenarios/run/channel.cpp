#include "scenarios/run/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

namespace gpuwait {
namespace {

bool wait_for(int descriptor, short event, Nanos timeout) {
  pollfd wanted{.fd = descriptor, .events = event};
  // To poll, a negative time means for ever.
  const auto limit = std::chrono::ceil<std::chrono::milliseconds>(std::max(timeout, Nanos::zero()));
  return poll(&wanted, 1, static_cast<int>(limit.count())) > 0;
}

}  // namespace

std::pair<Channel, Channel> Channel::pair() {
  std::array<int, 2> ends{};
  check_system(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "connecting to a process");
  return {Channel(Descriptor(ends[0])), Channel(Descriptor(ends[1]))};
}

void Channel::send_bytes(std::string& bytes) const {
  const std::size_t size = bytes.size();
  std::memcpy(bytes.data(), &size, sizeof size);
  for (std::size_t done = 0; done < size;) {
    const ssize_t sent = ::send(socket_.get(), bytes.data() + done, size - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    done += std::max<ssize_t>(sent, 0);
  }
}

std::optional<std::string> Channel::receive_bytes(Nanos timeout) {
  for (;;) {
    std::size_t size = sizeof size;
    if (incoming_.size() >= sizeof size) {
      std::memcpy(&size, incoming_.data(), sizeof size);
      wire::need(size >= sizeof size);
      if (incoming_.size() == size) return std::exchange(incoming_, {});
    }
    if (ended_ || !wait_for(socket_.get(), POLLIN, timeout)) return std::nullopt;
    const std::size_t had = incoming_.size();
    incoming_.resize(std::min(size, had + (std::size_t{1} << 18U)));
    const ssize_t got = recv(socket_.get(), incoming_.data() + had, incoming_.size() - had, 0);
    ended_ = got == 0 || (got < 0 && errno != EINTR);
    incoming_.resize(had + std::max<ssize_t>(got, 0));
  }
}

bool Channel::hung_up(Nanos timeout) const { return wait_for(socket_.get(), POLLRDHUP, timeout); }

void Channel::hang_up() const { shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace gpuwait
