#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <exception>
#include <span>
#include <vector>

namespace gpuwait::host {

using Address = std::uint64_t;

// What was read from a running process makes no sense, or is no longer there.
struct TornRead : std::exception {};

// Reads another process's memory without stopping it. Each page is copied once, until forget().
class ProcessMemory {
 public:
  explicit ProcessMemory(pid_t pid) : pid_(pid) {}

  // Past the copied pages. Returns how many bytes it got before the first that is not there; if none, errno
  // says why.
  [[nodiscard]] std::size_t copy(Address from, std::span<std::byte> to) const;

  // Throws TornRead.
  void read(Address from, std::span<std::byte> to);
  template <class Value = Address>
  Value at(Address from) {
    Value value{};
    read(from, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  void forget() { starts_.clear(); }

 private:
  static constexpr std::size_t page_size = 2048;  // a part of a real page: most of a whole one goes unused

  pid_t pid_;
  std::vector<Address> starts_;
  std::vector<std::array<std::byte, page_size>> pages_;
};

}  // namespace gpuwait::host
