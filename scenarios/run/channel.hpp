#pragma once

#include <optional>
#include <string>
#include <utility>

#include "collectors/spool/wire.hpp"
#include "os/descriptor.hpp"
#include "os/time.hpp"

namespace gpuwait {

// One end of a connection between two of gpuwait's processes. Each end learns when the other is gone, however
// it went.
class Channel {
 public:
  static std::pair<Channel, Channel> pair();
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int descriptor() const { return socket_.get(); }

  // A message to a process that is gone is dropped; receiving shows that it is.
  template <class Message>
  void send(const Message& message) {
    std::string bytes(sizeof(std::size_t), '\0');
    wire::write(bytes, message);
    send_bytes(bytes);
  }

  // Absent if no whole message came in time, or if the other end is gone.
  template <class Message>
  std::optional<Message> receive(Nanos timeout) {
    const std::optional<std::string> bytes = receive_bytes(timeout);
    if (!bytes) return std::nullopt;
    std::string_view rest = std::string_view(*bytes).substr(sizeof(std::size_t));
    Message message;
    wire::read(rest, message);
    wire::need(rest.empty());
    return message;
  }

  // Whether receive() has come to the end of what the other side sent.
  [[nodiscard]] bool ended() const { return ended_; }
  // Reads nothing, so any thread may ask.
  [[nodiscard]] bool hung_up(Nanos timeout) const;
  void hang_up() const;

 private:
  void send_bytes(std::string& bytes) const;
  std::optional<std::string> receive_bytes(Nanos timeout);

  Descriptor socket_;
  std::string incoming_;
  bool ended_ = false;
};

}  // namespace gpuwait
