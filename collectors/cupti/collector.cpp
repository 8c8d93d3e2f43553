#include "collectors/cupti/collector.hpp"

#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <utility>

#include "collectors/cupti/later_records.hpp"
#include "collectors/cupti/library.hpp"
#include "trace/call_names.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t spare_bytes = std::size_t{8} << 20U;
constexpr std::size_t worker_buffer_size = std::size_t{512} << 10U;
constexpr std::size_t guest_buffer_size = std::size_t{64} << 10U;
constexpr std::size_t most_bytes = std::size_t{192} << 20U;
constexpr std::size_t large_buffer_size = std::size_t{4} << 20U;
constexpr std::size_t most_large_bytes = std::size_t{64} << 20U;
constexpr std::size_t spare_large_buffers = 4;

// CUPTI's callbacks carry no pointer of ours. Null in a forked child, where our locks may be held for ever.
CuptiCollector* collector = nullptr;
void (*note_thread)() = nullptr;

CUpti_ActivityKind later_kind(int number) { return static_cast<CUpti_ActivityKind>(number); }

}  // namespace

CuptiCollector::CuptiCollector(HostClock clock, bool guest, Detail detail)
    : clock_(clock),
      guest_(guest),
      detail_(detail),
      version_(CuptiLibrary::get().version_number()),
      calls_(choose_calls()),
      pool_(guest ? guest_buffer_size : worker_buffer_size, guest ? most_bytes : SIZE_MAX),
      large_pool_(large_buffer_size, most_large_bytes),
      decoder_(version_) {
  if (CuptiLibrary::get().enable_runtime_call == nullptr) decoder_.keep_only(calls_);
  // Room for all of a guest's buffers: CUPTI's callback must not throw.
  full_.reserve((most_bytes / guest_buffer_size) + (most_large_bytes / large_buffer_size));
}

CuptiCollector& CuptiCollector::open(HostClock clock, bool guest, Detail detail) {
  const CuptiLibrary& cupti = CuptiLibrary::get();
  auto* opened = new CuptiCollector(clock, guest, detail);
  // Only subscribing reveals an earlier user of CUPTI, with whom both would lose records.
  opened->watcher_.subscribe();
  collector = opened;
  pthread_atfork(nullptr, nullptr, [] { collector = nullptr; });
  collector->expect_threads(0);
  // CUPTI's timestamps stay in GPU memory, although its reuse stalls a launch now and then. In pinned host
  // memory they would wait behind copies, and lengthen every kernel.
  for (const CUpti_ActivityAttribute attribute :
       {CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER}) {
    if (attribute == CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER &&
        opened->version_ < cupti_version::v12_4)
      continue;
    std::uint8_t on = 1;
    std::size_t size = sizeof on;
    cupti.check(cupti.set_attribute(attribute, &size, &on), "starting");
  }
  cupti.check(cupti.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM), "starting");
  cupti.check(cupti.register_callbacks(request_buffer, accept_buffer), "starting");
  // From the start, even if tracing is to begin later: a runtime that is already in use ignores the change.
  collector->trace_calls(true);
  collector->read_clocks();
  return *collector;
}

CuptiCollector& CuptiCollector::start(HostClock clock) {
  setenv("NVTX_INJECTION64_PATH", CuptiLibrary::get().path().c_str(), 1);
  CuptiCollector& opened = open(clock, false, Detail::full);
  opened.set_tracing(true);
  std::thread([&opened] {
    for (;;) opened.poll(100ms);
  }).detach();
  return opened;
}

CuptiCollector& CuptiCollector::attach(HostClock clock, Detail detail, void (*on_thread)()) {
  note_thread = on_thread;
  CuptiCollector& opened = open(clock, true, detail);
  const CuptiLibrary& cupti = CuptiLibrary::get();
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_STREAM}) {
    cupti.check(cupti.enable(kind), "enabling records");
  }
  if (opened.version_ >= cupti_version::v13_2) cupti.enable(later_kind(later_cupti::green_context));
  if (opened.version_ >= cupti_version::v13_1 && cupti.record_launch_attributes != nullptr)
    cupti.record_launch_attributes(1);
  if (detail == Detail::light) {
    opened.give_way();
  } else {
    opened.watcher_.start();
  }
  return opened;
}

bool CuptiCollector::trace_page_faults() {
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD})
    counters.push_back({CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  const CuptiLibrary& cupti = CuptiLibrary::get();
  return cupti.choose_memory_counters != nullptr &&
         cupti.choose_memory_counters(counters.data(), counters.size()) == CUPTI_SUCCESS &&
         cupti.enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) == CUPTI_SUCCESS;
}

// Tracing every call would cost more than the rest together. Names cover each variant and version of a call.
CallIds CuptiCollector::choose_calls() const {
  const CuptiLibrary& cupti = CuptiLibrary::get();
  const auto wanted = [&](std::string_view name) {
    if (is_launch_call(name)) return true;
    return guest_ && (kind_of_call(name) || begins_capture(name) || ends_capture(name) ||
                      name == CuptiCollector::test_call);
  };
  CallIds calls;
  for (std::uint32_t id = 1; id < later_cupti::most_call_ids; ++id) {
    calls.runtime[id] = detail_ == Detail::full && wanted(cupti.call_name(CUPTI_CB_DOMAIN_RUNTIME_API, id));
    // Libraries such as cuBLAS launch through the driver.
    calls.driver[id] = guest_ && wanted(cupti.call_name(CUPTI_CB_DOMAIN_DRIVER_API, id));
  }
  return calls;
}

void CuptiCollector::trace_calls(bool on) const {
  const CuptiLibrary& cupti = CuptiLibrary::get();
  // A newer CUPTI names calls that an older driver lacks, and may refuse those.
  const auto check = [&](CUptiResult status) {
    if (status != CUPTI_ERROR_INVALID_PARAMETER) cupti.check(status, "choosing the calls to trace");
  };
  if (cupti.enable_runtime_call == nullptr || cupti.enable_driver_call == nullptr) {
    const auto set = on ? cupti.enable : cupti.disable;
    if (calls_.runtime.any()) check(set(CUPTI_ACTIVITY_KIND_RUNTIME));
    if (calls_.driver.any()) check(set(CUPTI_ACTIVITY_KIND_DRIVER));
    return;
  }
  for (std::uint32_t id = 1; id < later_cupti::most_call_ids; ++id) {
    if (calls_.runtime[id]) check(cupti.enable_runtime_call(id, on ? 1 : 0));
    if (calls_.driver[id]) check(cupti.enable_driver_call(id, on ? 1 : 0));
  }
}

void CuptiCollector::set_tracing(bool on, bool whole_graphs) const {
  const CuptiLibrary& cupti = CuptiLibrary::get();
  // The plain KERNEL kind would make kernels run one at a time.
  std::vector kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                    CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_OVERHEAD};
  if (guest_) kinds.push_back(CUPTI_ACTIVITY_KIND_MEMCPY2);
  // These depend on the driver and the GPU too, so a refusal only leaves them out.
  std::vector<CUpti_ActivityKind> optional;
  if (guest_ && version_ >= cupti_version::v13_1) {
    optional = {later_kind(later_cupti::context_switch), later_kind(later_cupti::host_launch),
                later_kind(later_cupti::graph_host_node)};
  }
  if (whole_graphs) optional.push_back(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  // In this order, no range lacks its ops and no op its launch call.
  if (on) {
    for (const CUpti_ActivityKind kind : optional) cupti.enable(kind);
    for (const CUpti_ActivityKind kind : kinds) cupti.check(cupti.enable(kind), "enabling records");
    cupti.check(cupti.enable(CUPTI_ACTIVITY_KIND_MARKER), "enabling records");
  } else {
    if (is_fragile()) std::erase(kinds, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    cupti.check(cupti.disable(CUPTI_ACTIVITY_KIND_MARKER), "disabling records");
    for (const CUpti_ActivityKind kind : kinds) cupti.check(cupti.disable(kind), "disabling records");
    // Page faults stay on, because turning them off blocks this thread for seconds.
    for (const CUpti_ActivityKind kind : optional) cupti.disable(kind);
    trace_calls(false);
  }
}

void CuptiCollector::expect_threads(std::size_t threads) {
  pool_.stock((spare_bytes / pool_.buffer_size()) + (2 * threads));
}

// CUPTI keeps a buffer until all the work in it has ended, which in a busy program is not before it is
// full. So a thread gets as much as it has lately filled in a tenth of a second.
std::span<std::uint8_t> CuptiCollector::paced_buffer() {
  static thread_local Nanos last_request{};
  static thread_local std::size_t size = 0;
  if (last_request == Nanos{}) note_thread();
  const Nanos now = read_clock(CLOCK_MONOTONIC_RAW);
  const Nanos took = std::max<Nanos>(now - std::exchange(last_request, now), 50ms);
  size = std::max<std::size_t>((size * 100 / (took / 1ms)) / 8 * 8, 2048);

  std::span<std::uint8_t> taken;
  if (size > pool_.buffer_size()) {
    wants_large_ = true;
    taken = large_pool_.take_waiting();
  }
  if (taken.empty()) taken = pool_.take();
  size = std::min(size, taken.size());
  return taken.first(size);
}

void CuptiCollector::request_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  // Given no buffer, CUPTI counts the records that it has to drop.
  *buffer = nullptr;
  *size = 0;
  *most_records = 0;
  if (collector == nullptr || collector->closed_) return;
  const std::span<std::uint8_t> taken =
      collector->guest_ ? collector->paced_buffer() : collector->pool_.take();
  if (taken.empty()) return;
  *buffer = taken.data();
  *size = taken.size();
}

void CuptiCollector::accept_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                                   std::size_t /*size*/, std::size_t used) {
  // Another user of CUPTI may have had buffers out when we took over.
  if (collector == nullptr || !(collector->pool_.owns(buffer) || collector->large_pool_.owns(buffer))) return;
  const std::scoped_lock lock(collector->full_mutex_);
  collector->full_.emplace_back(buffer, used);
  collector->filled_.notify_one();
}

void CuptiCollector::poll(Nanos patience) {
  {
    std::unique_lock lock(full_mutex_);
    filled_.wait_for(lock, patience, [&] { return !full_.empty(); });
  }
  const std::scoped_lock lock(decoding_);
  drain();
  if (clock_.now() - readings_.back().host >= 100ms) read_clocks();
  expect_threads(0);
  if (wants_large_) large_pool_.stock(spare_large_buffers);
}

void CuptiCollector::drain() {
  std::vector<std::span<std::uint8_t>> buffers;
  {
    const std::scoped_lock lock(full_mutex_);
    buffers = full_;
    full_.clear();
  }
  for (const std::span<std::uint8_t> buffer : buffers) {
    decoder_.decode(buffer);
    (large_pool_.owns(buffer.data()) ? large_pool_ : pool_).give_back(buffer.data());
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

Nanos CuptiCollector::longest_held() { return std::max(pool_.longest_out(), large_pool_.longest_out()); }

Activity CuptiCollector::take() {
  CuptiLibrary::get().check(CuptiLibrary::get().flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED),
                            "flushing its records");
  return take_decoded();
}

Activity CuptiCollector::take_finished() {
  if (!is_fragile()) CuptiLibrary::get().check(CuptiLibrary::get().flush(0), "flushing its records");
  return take_decoded();
}

Activity CuptiCollector::take_decoded() {
  const CuptiLibrary& cupti = CuptiLibrary::get();
  std::size_t dropped = 0;
  cupti.check(cupti.dropped_records(nullptr, 0, &dropped), "counting dropped records");

  const std::scoped_lock lock(decoding_);
  drain();
  read_clocks();
  Activity activity = decoder_.take();
  watcher_.move_to(activity);
  activity.records_dropped += static_cast<std::int64_t>(dropped);
  activity.clock = std::exchange(readings_, {readings_.back()});
  return activity;
}

}  // namespace gpuwait
