#pragma once

#include <cupti_activity.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <span>
#include <vector>

#include "collectors/cupti/buffer_pool.hpp"
#include "collectors/cupti/callbacks.hpp"
#include "collectors/cupti/decoder.hpp"
#include "collectors/cupti/versions.hpp"
#include "collectors/spool/activity.hpp"

namespace gpuwait {

// Records this process's GPU work with CUPTI. A process has one, which is never destroyed, because CUPTI
// cannot be stopped safely.
class CuptiCollector {
 public:
  // For a scenario's worker: kernels, copies, memsets, their launch calls, overheads and NVTX ranges, from
  // now on. Call it before the process uses CUDA or NVTX or has other threads.
  static CuptiCollector& start(HostClock clock);

  // For somebody else's program, while CUDA starts. It notes devices, contexts, streams and calls at once,
  // blocking ones too, and in full detail links. While tracing it adds what start() records. The caller polls
  // it. `on_thread` runs once on each thread, in its first traced call.
  static CuptiCollector& attach(HostClock clock, Detail detail, void (*on_thread)());
  // With `whole_graphs`, a graph's launch is one op, which costs the GPU far less than one for each node.
  void set_tracing(bool on, bool whole_graphs = false) const;
  // Adds faults on managed memory and its migrations, and says whether this system has them. CUDA must have
  // finished starting.
  [[nodiscard]] static bool trace_page_faults();
  // For when the program's own profiler is about to start.
  void give_way() { watcher_.give_way(); }
  // For after the last take(): from now on CUPTI gets no buffers.
  void close() { closed_ = true; }
  // CUPTI 13.0 GA can crash in a flush, and deadlock when kernel tracing ends. With it take_finished() has
  // only the buffers that are full, and set_tracing(false) leaves kernels traced.
  [[nodiscard]] bool is_fragile() const { return version_ == cupti_version::v13_0_ga; }
  // Decodes the buffers that fill within `patience`.
  void poll(Nanos patience);

  // Every launching thread holds a buffer of its own.
  void expect_threads(std::size_t threads);

  // Everything since the last call. The GPU must be idle: CUPTI does not wait for unfinished work.
  Activity take();
  // The same, without the buffers that hold unfinished work. They come later.
  Activity take_finished();

  // For how long CUPTI has had the oldest of the buffers that it still holds.
  [[nodiscard]] Nanos longest_held();

  // A harmless call that attach() traces, by which the caller can tell whether records still reach it.
  static constexpr const char* test_call = "cuDeviceGetCount";

 private:
  CuptiCollector(HostClock clock, bool guest, Detail detail);
  static CuptiCollector& open(HostClock clock, bool guest, Detail detail);

  [[nodiscard]] CallIds choose_calls() const;
  void trace_calls(bool on) const;

  static void request_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
  static void accept_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                            std::size_t used);
  std::span<std::uint8_t> paced_buffer();
  Activity take_decoded();
  void drain();
  void read_clocks();

  HostClock clock_;
  bool guest_;
  Detail detail_;
  std::uint32_t version_;
  CallIds calls_;
  CallWatcher watcher_;
  std::atomic<bool> closed_ = false;
  BufferPool pool_;
  // For a guest's threads that launch fast: each full buffer costs the launches some time. Stocked on demand.
  BufferPool large_pool_;
  std::atomic<bool> wants_large_ = false;

  // CUPTI's callbacks take only this lock and the pools', and nothing that holds them calls CUPTI.
  std::mutex full_mutex_;
  std::condition_variable filled_;
  std::vector<std::span<std::uint8_t>> full_;

  std::mutex decoding_;  // taken before full_mutex_
  CuptiDecoder decoder_;
  std::vector<ClockReading> readings_;
};

}  // namespace gpuwait
