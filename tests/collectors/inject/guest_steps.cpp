// What a CUDA program does with the stand-in driver, as the steps of guest_step()'s table.

#include <cuda.h>
#include <cupti_callbacks.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <thread>

#include "collectors/cupti/collector.hpp"
#include "collectors/cupti/later_records.hpp"
#include "collectors/inject/nvtx_payload.hpp"
#include "tests/collectors/inject/stand_in.hpp"

namespace gpuwait::stand_in {
namespace {

using namespace std::chrono_literals;

// Each thread launches into a stream of its own.
thread_local std::uint32_t stream = default_stream;
thread_local std::uint64_t stream_busy_until = 0;

void require(bool holds) {
  if (!holds) std::abort();
}

template <class Function>
Function* function_in(const char* library, const char* name) {
  void* opened = library == nullptr ? nullptr : dlopen(library, RTLD_NOW);
  require(opened != nullptr);
  return reinterpret_cast<Function*>(dlsym(opened, name));
}

template <class Record>
void enqueue(Record op, std::uint32_t correlation, Nanos length) {
  op.correlationId = correlation;
  op.contextId = context;
  op.streamId = stream;
  op.start = std::max(now() + 5000, stream_busy_until);
  stream_busy_until = op.start + static_cast<std::uint64_t>(length.count());
  op.end = stream_busy_until;
  report(op);
}

// As long as the record of CUPTI 13.1.
struct LaterKernel : CUpti_ActivityKernel9 {
  later_cupti::KernelTail tail;
};
std::int32_t kernel_priority = 0;

void launch(int count, Nanos length = 2us, CUpti_CallbackId call = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
            const char* name = "_Z4stepPf") {
  LaterKernel kernel{};
  kernel.tail.priority = kernel_priority;
  kernel.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  kernel.name = name;
  kernel.gridX = 4;
  kernel.blockX = 128;
  kernel.gridY = kernel.gridZ = kernel.blockY = kernel.blockZ = 1;
  kernel.registersPerThread = 32;
  for (int done = 0; done < count; ++done) {
    enqueue(
        kernel,
        report_call(now(), call, call == later_launch ? 0 : CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000),
        length);
  }
}

void upload(int bytes) {
  CUpti_ActivityMemcpy6 copy{};
  copy.kind = CUPTI_ACTIVITY_KIND_MEMCPY;
  copy.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
  copy.srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
  copy.bytes = static_cast<std::uint64_t>(bytes);
  enqueue(copy,
          report_call(now(), CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2,
                      CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020),
          3us);
}

// A call with CUPTI's callbacks around it, which lasts until `until`.
void watched_call(CUpti_CallbackId id, std::array<void*, 2> arguments, std::uint64_t until = 0,
                  CUpti_CallbackId runtime_call = 0) {
  const std::uint64_t start = now();
  CUresult result = CUDA_SUCCESS;
  std::uint64_t kept = 0;
  CUpti_CallbackData call{.callbackSite = CUPTI_API_ENTER,
                          .functionParams = &arguments,
                          .functionReturnValue = &result,
                          .contextUid = context,
                          .correlationData = &kept,
                          .correlationId = next_correlation()};
  if (state().on_call != nullptr) state().on_call(id, call);
  while (now() <= until) std::this_thread::sleep_for(100us);
  call.callbackSite = CUPTI_API_EXIT;
  if (state().on_call != nullptr) state().on_call(id, call);
  report_call(start, id, runtime_call);
}

void synchronize() {
  watched_call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize, {&stream}, stream_busy_until,
               CUPTI_RUNTIME_TRACE_CBID_cudaStreamSynchronize_v3020);
}

std::array<char, 4> events;  // only their addresses matter

void poll(int count) {
  for (int left = count; left > 0; --left) {
    CUpti_ActivityAPI query{};
    query.kind = CUPTI_ACTIVITY_KIND_DRIVER;
    query.cbid = CUPTI_DRIVER_TRACE_CBID_cuEventQuery;
    query.start = now();
    query.end = now();
    query.threadId = static_cast<std::uint32_t>(gettid());
    query.correlationId = 1'000'000 - left;
    query.returnValue = left == 1 ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
    report(query);
  }
}

// A kernel of 3 ms, of which its context is off the GPU for the second. As with CUPTI 13.2, its first turn is
// reported to begin after it does.
void launch_in_two_turns() {
  using later_cupti::ContextSwitch;
  launch(1, 3ms);
  const std::uint64_t start = stream_busy_until - 3'000'000;
  for (const auto& [after, edge] : {std::pair{24'000, ContextSwitch::begins},
                                    {1'000'000, ContextSwitch::ends},
                                    {2'000'000, ContextSwitch::begins},
                                    {3'050'000, ContextSwitch::ends}})
    report(ContextSwitch{later_cupti::context_switch, context, start + after, edge, 0});
}

void run_host_function() {
  const std::uint64_t start = now();
  std::this_thread::sleep_for(2ms);
  report(later_cupti::HostLaunch{later_cupti::host_launch, stream, context, 0, 0, 0, 77, 0, start, now()});
}

constexpr std::array endpoints{"embed", "rerank", "detect", "caption", "net18", "net152"};

// As NVTX does, it first loads the tool that the environment names.
void mark(CUpti_ActivityFlag flag, const char* name = "request", std::uint32_t id = 0) {
  require(function_in<int(void*)>(std::getenv("NVTX_INJECTION64_PATH"),
                                  "InitializeInjectionNvtx2")(nullptr) == 1);
  CUpti_ActivityMarker2 marker{};
  marker.kind = CUPTI_ACTIVITY_KIND_MARKER;
  marker.flags = flag;
  marker.timestamp = now();
  marker.objectId.pt.threadId = static_cast<std::uint32_t>(gettid());
  marker.name = name;
  marker.id = (2 * marker.objectId.pt.threadId) + id;
  report(marker);
}

// As NCCL's calls do, through the real NVTX.
void call_nccl(const char* library, std::uint64_t schema, std::uint64_t communicator) {
  const std::array<std::uint64_t, 3> values{communicator, 4096, 3};
  const nvtx_payload::Data data{nvtx_payload::first_static_schema + schema, sizeof values, &values};
  nvtxEventAttributes_t range{.payloadType = nvtx_payload::extended_type, .reserved0 = 1};
  range.payload.ullValue = reinterpret_cast<std::uintptr_t>(&data);
  require(nvtxDomainRangePushEx(nvtxDomainCreateA(library), &range) == 7);
}

void launch_from_four_threads(int count) {
  std::vector<std::jthread> threads;
  for (std::uint32_t number = 1; number <= 4; ++number) {
    threads.emplace_back([=] {
      stream = default_stream + number;
      launch(count);
      synchronize();
    });
  }
}

void launch_every_10_ms(int count) {
  for (int done = 0; done < count; ++done) {
    launch(1);
    std::this_thread::sleep_for(10ms);
  }
}

// Each has a range around three kernels and a sync. `work` comes between the first two.
void serve(int count, const std::function<void()>& work = [] {}) {
  for (int done = 0; done < count; ++done) {
    mark(CUPTI_ACTIVITY_FLAG_MARKER_START);
    launch(1);
    work();
    launch(2);
    synchronize();
    mark(CUPTI_ACTIVITY_FLAG_MARKER_END);
    std::this_thread::sleep_for(300us);
  }
}

void use_new_stream(int priority) {
  static std::uint32_t last = 100;
  CUpti_ActivityStream made{};
  made.kind = CUPTI_ACTIVITY_KIND_STREAM;
  made.contextId = context;
  made.streamId = stream = ++last;
  made.priority = static_cast<std::uint32_t>(priority);
  made.flag = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING;
  report(made);
}

// By CUPTI's clock, which a test may speed up.
void serve_for(Nanos time, bool on_new_streams) {
  for (const std::uint64_t end = now() + time.count(); now() < end;) {
    for (int i = 0; on_new_streams && i < 5; ++i) use_new_stream(0);
    serve(1);
  }
}

// As the launch does that fills CUPTI's buffer on the GPU.
void launch_with_stall() {
  const std::uint64_t start = now();
  std::this_thread::sleep_for(5ms);
  LaterKernel kernel{};
  kernel.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  kernel.name = "_Z4stepPf";
  enqueue(kernel, report_call(start, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel), 2us);
}

// The child stops itself until end_child().
void fork_child() {
  if (fork() == 0) {
    std::ignore = raise(SIGSTOP);
    launch(100);
    std::exit(0);  // which runs the exit handlers that it inherited
  }
}

void end_child() {
  int status = -1;
  const pid_t child = waitpid(-1, &status, WUNTRACED);
  require(child > 0 && kill(child, SIGCONT) == 0 && waitpid(child, &status, 0) == child && status == 0);
}

void await_flushes(int count) {
  const int wanted = state().flushes + count;
  while (state().flushes < wanted) std::this_thread::sleep_for(5ms);
}

// SIGUSR1 ends the process if any other thread accepts it.
void await_own_signal() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  kill(getpid(), SIGUSR1);
  require(sigwaitinfo(&set, nullptr) == SIGUSR1);
}

// As a program's own profiler does, such as torch.profiler.
void use_cupti() {
  const char* cupti = "libcupti.so.13";
  require(function_in<decltype(cuptiSubscribe)>(cupti, "cuptiSubscribe")(nullptr, nullptr, nullptr) ==
          CUPTI_SUCCESS);
  function_in<decltype(cuptiActivityRegisterCallbacks)>(cupti, "cuptiActivityRegisterCallbacks")(
      [](std::uint8_t** bytes, std::size_t* size, std::size_t* /*most*/) {
        *bytes = new std::uint8_t[*size = 4096];
      },
      [](CUcontext, std::uint32_t, std::uint8_t*, std::size_t, std::size_t) {});
}

// As a scenario's worker does, with the collector linked in and not injected.
void collect_launches(int count) {
  CuptiCollector& collector = CuptiCollector::start(HostClock::starting_now());
  mark(CUPTI_ACTIVITY_FLAG_MARKER_START);
  launch(count);
  synchronize();
  mark(CUPTI_ACTIVITY_FLAG_MARKER_END);
  const Activity activity = collector.take();
  std::cout << activity.ops.size() << " ops, " << activity.calls.size() << " calls, "
            << activity.ranges.size() << " range, then " << collector.take().records() << '\n';
}

}  // namespace
}  // namespace gpuwait::stand_in

// `text` is STEP[=NUMBER].
extern "C" void guest_step(const char* text) {
  using namespace gpuwait::stand_in;
  using std::chrono::milliseconds;
  static const std::map<std::string, std::function<void(int)>> steps{
      {"init", [](int) { require(cuInit(0) == CUDA_SUCCESS); }},
      {"launch", [](int count) { launch(count); }},
      {"launch-ms", [](int length) { launch(1, milliseconds(length)); }},
      {"launch-slowly", launch_every_10_ms},
      {"launch-by-later-call", [](int count) { launch(count, 2us, later_launch); }},
      {"launch-in-two-turns", [](int) { launch_in_two_turns(); }},
      {"priority", [](int value) { kernel_priority = value; }},
      {"host-function", [](int) { run_host_function(); }},
      {"poll", poll},
      {"launch-us", [](int length) { launch(1, std::chrono::microseconds(length)); }},
      {"stream", [](int number) { stream = static_cast<std::uint32_t>(number); }},
      {"record",
       [](int event) { watched_call(CUPTI_DRIVER_TRACE_CBID_cuEventRecord, {&events.at(event), &stream}); }},
      {"wait",
       [](int event) {
         watched_call(CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent, {&stream, &events.at(event)});
       }},
      {"destroy",
       [](int event) { watched_call(CUPTI_DRIVER_TRACE_CBID_cuEventDestroy_v2, {&events.at(event)}); }},
      {"all-reduce", [](int group) { call_nccl("NCCL", 5, group); }},
      {"send", [](int group) { call_nccl("NCCL", 9, group); }},
      {"other-library", [](int group) { call_nccl("other", 5, group); }},
      {"launch-nccl",
       [](int) { launch(1, 2us, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "ncclDevKernel_Generic"); }},
      {"serve", [](int count) { serve(count); }},
      {"serve-ms", [](int length) { serve_for(milliseconds(length), false); }},
      {"serve-hours", [](int length) { serve_for(std::chrono::hours(length), true); }},
      {"serve-slowly",
       [](int length) { serve(1, [=] { std::this_thread::sleep_for(milliseconds(length)); }); }},
      {"serve-with-stall", [](int) { serve(1, launch_with_stall); }},
      {"launch-with-stall", [](int) { launch_with_stall(); }},
      {"push-outer", [](int) { mark(CUPTI_ACTIVITY_FLAG_MARKER_START, "outer", 1); }},
      {"pop-outer", [](int) { mark(CUPTI_ACTIVITY_FLAG_MARKER_END, "outer", 1); }},
      {"push-other", [](int) { mark(CUPTI_ACTIVITY_FLAG_MARKER_START, "other"); }},
      {"push-endpoint", [](int number) { mark(CUPTI_ACTIVITY_FLAG_MARKER_START, endpoints.at(number)); }},
      {"launch-endpoint",
       [](int number) { launch(1, 4ms, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, endpoints.at(number)); }},
      {"start", [](int id) { mark(CUPTI_ACTIVITY_FLAG_MARKER_START, "request", 2 + id); }},
      {"end", [](int id) { mark(CUPTI_ACTIVITY_FLAG_MARKER_END, "request", 2 + id); }},
      {"new-stream", use_new_stream},
      {"calls-left", [](int count) { state().calls = UINT32_MAX - static_cast<std::uint32_t>(count); }},
      {"abort", [](int) { std::abort(); }},
      {"threads", launch_from_four_threads},
      {"upload", upload},
      {"sync", [](int) { synchronize(); }},
      {"push", [](int) { mark(CUPTI_ACTIVITY_FLAG_MARKER_START); }},
      {"pop", [](int) { mark(CUPTI_ACTIVITY_FLAG_MARKER_END); }},
      {"fork", [](int) { fork_child(); }},
      {"end-child", [](int) { end_child(); }},
      {"drop", [](int count) { state().dropped += static_cast<std::size_t>(count); }},
      {"flushes", await_flushes},
      {"sleep-ms", [](int length) { std::this_thread::sleep_for(milliseconds(length)); }},
      {"lock-ms",
       [](int length) {
         std::promise<void> never;
         never.get_future().wait_for(milliseconds(length));
       }},
      {"signal", [](int) { await_own_signal(); }},
      {"profile", [](int) { use_cupti(); }},
      {"finalize", [](int) { state().finalized = true; }},
      {"collect", collect_launches},
      {"exit", [](int status) { std::exit(status); }},
      {"_exit", [](int status) { _exit(status); }}};
  const std::string word = text;
  const std::size_t sign = word.find('=');
  steps.at(word.substr(0, sign))(sign == std::string::npos ? 0 : std::stoi(word.substr(sign + 1)));
}
