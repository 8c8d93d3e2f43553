#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

namespace gpuwait {

// CUPTI asks for record buffers inside launch calls, where allocating and zeroing one would stall the launch
// for milliseconds. These are zeroed and touched beforehand. Any thread may use the pool.
class BufferPool {
 public:
  static constexpr std::size_t buffer_size = std::size_t{1} << 19U;

  // Makes new buffers until so many are waiting.
  void stock(std::size_t count);
  // Makes one on the spot if none is waiting: a stall is better than a loss.
  std::span<std::uint8_t> take();
  void give_back(std::uint8_t* buffer);

 private:
  std::uint8_t* make();

  std::mutex mutex_;
  std::deque<std::vector<std::uint8_t>> buffers_;
  std::vector<std::uint8_t*> waiting_;
};

}  // namespace gpuwait
