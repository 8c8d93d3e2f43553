#include "collectors/cupti_collector.hpp"

#include <cupti_runtime_cbid.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <thread>
#include <utility>

#include "collectors/cupti_library.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t spare_buffers = 16;

// CUPTI's callbacks carry no pointer of ours.
CuptiCollector* collector = nullptr;

// Tracing every call would cost more than the rest together. Names cover each variant and version of a call.
void enable_launch_calls(const CuptiLibrary& cupti) {
  constexpr std::array<std::string_view, 6> prefixes{"cudaLaunchKernel", "__cudaLaunchKernel",
                                                     "cudaLaunchCoop",   "cudaGraphLaunch",
                                                     "cudaMemcpy",       "cudaMemset"};
  for (std::uint32_t id = 1; id < CUPTI_RUNTIME_TRACE_CBID_SIZE; ++id) {
    const char* name = nullptr;
    if (cupti.callback_name(CUPTI_CB_DOMAIN_RUNTIME_API, id, &name) != CUPTI_SUCCESS) continue;
    if (std::ranges::any_of(prefixes,
                            [&](auto prefix) { return std::string_view(name).starts_with(prefix); })) {
      cupti.check(cupti.enable_runtime_call(id, 1), "enabling launch calls");
    }
  }
}

}  // namespace

CuptiCollector& CuptiCollector::start(HostClock clock) {
  const CuptiLibrary& cupti = CuptiLibrary::get();
  setenv("NVTX_INJECTION64_PATH", cupti.path().c_str(), 1);
  // Only subscribing reveals another user of CUPTI, with whom both would lose records.
  CUpti_SubscriberHandle subscriber = nullptr;
  cupti.check(cupti.subscribe(
                  &subscriber, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr),
              "subscribing");

  collector = new CuptiCollector(clock);
  collector->pool_.stock(spare_buffers);
  std::uint8_t zeroed = 1;
  std::size_t size = sizeof zeroed;
  cupti.check(cupti.set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed),
              "starting");
  cupti.check(cupti.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM), "starting");
  cupti.check(cupti.register_callbacks(request_buffer, accept_buffer), "starting");
  // The plain KERNEL kind would make kernels run one at a time.
  for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MARKER}) {
    cupti.check(cupti.enable(kind), "enabling records");
  }
  enable_launch_calls(cupti);
  collector->read_clocks();
  std::thread(&CuptiCollector::work, collector).detach();
  return *collector;
}

void CuptiCollector::expect_threads(std::size_t threads) { pool_.stock(spare_buffers + (2 * threads)); }

void CuptiCollector::request_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *most_records = 0;
  try {
    const std::span<std::uint8_t> taken = collector->pool_.take();
    *buffer = taken.data();
    *size = taken.size();
  } catch (const std::bad_alloc&) {
    // CUPTI counts the records that it then has to drop.
    *buffer = nullptr;
    *size = 0;
  }
}

void CuptiCollector::accept_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                                   std::size_t /*size*/, std::size_t used) {
  const std::scoped_lock lock(collector->full_mutex_);
  collector->full_.emplace_back(buffer, used);
  collector->filled_.notify_one();
}

void CuptiCollector::work() {
  for (;;) {
    {
      std::unique_lock lock(full_mutex_);
      filled_.wait_for(lock, 100ms, [&] { return !full_.empty(); });
    }
    const std::scoped_lock lock(decoding_);
    drain();
    read_clocks();
    pool_.stock(spare_buffers);
  }
}

void CuptiCollector::drain() {
  std::vector<std::span<std::uint8_t>> buffers;
  {
    const std::scoped_lock lock(full_mutex_);
    buffers.swap(full_);
  }
  for (const std::span<std::uint8_t> buffer : buffers) {
    decoder_.decode(buffer);
    pool_.give_back(buffer.data());
  }
}

// The best of a few tries, since the thread can be interrupted in any one.
void CuptiCollector::read_clocks() {
  ClockReading best{.error = Nanos::max()};
  for (int tries = 0; tries < 5; ++tries) {
    std::uint64_t theirs = 0;
    const Time before = clock_.now();
    CuptiLibrary::get().timestamp(&theirs);
    const Nanos half = (clock_.now() - before) / 2;
    if (half < best.error) best = {.other = Nanos(theirs), .host = before + half, .error = half};
  }
  readings_.push_back(best);
}

Activity CuptiCollector::take() {
  const CuptiLibrary& cupti = CuptiLibrary::get();
  cupti.check(cupti.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "flushing its records");
  std::size_t dropped = 0;
  cupti.check(cupti.dropped_records(nullptr, 0, &dropped), "counting dropped records");

  const std::scoped_lock lock(decoding_);
  drain();
  read_clocks();
  Activity activity = decoder_.take();
  activity.records_dropped += static_cast<std::int64_t>(dropped);
  activity.clock = std::exchange(readings_, {readings_.back()});
  return activity;
}

}  // namespace gpuwait
