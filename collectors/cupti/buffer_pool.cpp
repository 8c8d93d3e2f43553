#include "collectors/cupti/buffer_pool.hpp"

#include <algorithm>
#include <cstring>
#include <new>

namespace gpuwait {

std::uint8_t* BufferPool::make() {
  if (const std::scoped_lock lock(mutex_); buffers_.size() >= most_) return nullptr;
  try {
    std::vector<std::uint8_t> buffer(size_);
    std::uint8_t* bytes = buffer.data();
    const std::scoped_lock lock(mutex_);
    buffers_[bytes] = {std::move(buffer)};
    return bytes;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void BufferPool::stock(std::size_t count) {
  std::unique_lock lock(mutex_);
  while (waiting_.size() < count) {
    lock.unlock();
    std::uint8_t* buffer = make();
    if (buffer == nullptr) return;
    lock.lock();
    waiting_.push_back(buffer);
  }
}

std::span<std::uint8_t> BufferPool::take_waiting() {
  const std::scoped_lock lock(mutex_);
  if (waiting_.empty()) return {};
  std::uint8_t* buffer = waiting_.back();
  waiting_.pop_back();
  buffers_.at(buffer).taken = read_clock(CLOCK_MONOTONIC_RAW);
  return {buffer, size_};
}

std::span<std::uint8_t> BufferPool::take() {
  if (const std::span<std::uint8_t> waiting = take_waiting(); !waiting.empty()) return waiting;
  std::uint8_t* made = make();
  if (made == nullptr) return {};
  const std::scoped_lock lock(mutex_);
  buffers_.at(made).taken = read_clock(CLOCK_MONOTONIC_RAW);
  return {made, size_};
}

void BufferPool::give_back(std::uint8_t* buffer) {
  std::memset(buffer, 0, size_);
  const std::scoped_lock lock(mutex_);
  buffers_.at(buffer).taken.reset();
  waiting_.push_back(buffer);
}

Nanos BufferPool::longest_out() {
  const Nanos now = read_clock(CLOCK_MONOTONIC_RAW);
  const std::scoped_lock lock(mutex_);
  Nanos oldest = now;
  for (const auto& [bytes, buffer] : buffers_) oldest = std::min(oldest, buffer.taken.value_or(now));
  return now - oldest;
}

bool BufferPool::owns(const std::uint8_t* buffer) {
  const std::scoped_lock lock(mutex_);
  return buffers_.contains(buffer);
}

}  // namespace gpuwait
