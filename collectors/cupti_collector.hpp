#pragma once

#include <cuda.h>

#include <condition_variable>
#include <mutex>
#include <span>
#include <vector>

#include "collectors/activity.hpp"
#include "collectors/buffer_pool.hpp"
#include "collectors/cupti_decoder.hpp"

namespace gpuwait {

// Records this process's kernels, copies and memsets, their launch calls, and its NVTX ranges.
class CuptiCollector {
 public:
  // Call it once, before the process uses CUDA or NVTX or has other threads. The collector is never
  // destroyed, because CUPTI cannot be stopped safely.
  static CuptiCollector& start(HostClock clock);

  // Every launching thread holds a buffer of its own.
  void expect_threads(std::size_t threads);

  // Everything since the last call. The GPU must be idle: CUPTI does not wait for unfinished work.
  Activity take();

 private:
  explicit CuptiCollector(HostClock clock) : clock_(clock) {}

  static void request_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
  static void accept_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                            std::size_t used);
  [[noreturn]] void work();
  void drain();
  void read_clocks();

  HostClock clock_;
  BufferPool pool_;

  // CUPTI's callbacks take only this lock, and nothing that holds it calls CUPTI.
  std::mutex full_mutex_;
  std::condition_variable filled_;
  std::vector<std::span<std::uint8_t>> full_;

  std::mutex decoding_;  // taken before full_mutex_
  CuptiDecoder decoder_;
  std::vector<ClockReading> readings_;
};

}  // namespace gpuwait
