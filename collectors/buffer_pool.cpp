#include "collectors/buffer_pool.hpp"

#include <cstring>

namespace gpuwait {

std::uint8_t* BufferPool::make() {
  std::vector<std::uint8_t> buffer(buffer_size);
  const std::scoped_lock lock(mutex_);
  return buffers_.emplace_back(std::move(buffer)).data();
}

void BufferPool::stock(std::size_t count) {
  std::unique_lock lock(mutex_);
  while (waiting_.size() < count) {
    lock.unlock();
    std::uint8_t* buffer = make();
    lock.lock();
    waiting_.push_back(buffer);
  }
}

std::span<std::uint8_t> BufferPool::take() {
  if (const std::scoped_lock lock(mutex_); !waiting_.empty()) {
    std::uint8_t* buffer = waiting_.back();
    waiting_.pop_back();
    return {buffer, buffer_size};
  }
  return {make(), buffer_size};
}

void BufferPool::give_back(std::uint8_t* buffer) {
  std::memset(buffer, 0, buffer_size);
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(buffer);
}

}  // namespace gpuwait
