#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "os/host_clock.hpp"

namespace gpuwait {

// CUPTI asks for record buffers inside launch calls, where allocating and zeroing one would stall the launch
// for milliseconds. These are zeroed and touched beforehand. Any thread may use the pool.
class BufferPool {
 public:
  BufferPool(std::size_t buffer_size, std::size_t most_bytes)
      : size_(buffer_size), most_(most_bytes / buffer_size) {}

  [[nodiscard]] std::size_t buffer_size() const { return size_; }
  // Makes new buffers until so many are waiting.
  void stock(std::size_t count);
  // Makes one on the spot if none is waiting: a stall is better than a loss. Empty if there is no
  // more memory to be had.
  std::span<std::uint8_t> take();
  // Empty if none is waiting.
  std::span<std::uint8_t> take_waiting();
  void give_back(std::uint8_t* buffer);
  bool owns(const std::uint8_t* buffer);

  // For how long the oldest of those that are taken has been.
  Nanos longest_out();

 private:
  struct Buffer {
    std::vector<std::uint8_t> bytes;
    std::optional<Nanos> taken;
  };

  std::uint8_t* make();

  std::size_t size_;
  std::size_t most_;
  std::mutex mutex_;
  std::map<const std::uint8_t*, Buffer> buffers_;
  std::vector<std::uint8_t*> waiting_;
};

}  // namespace gpuwait
