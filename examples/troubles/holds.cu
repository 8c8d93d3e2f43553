// Plants one way in which CUDA holds up a kernel called victim, in each of 20 steps. With "fixed" it runs the
// same work without the hold.
//   gpuwait record -- ./holds CASE [fixed]

#include <cuda.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>

using namespace std::chrono_literals;

__device__ unsigned long long now() {
  unsigned long long time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}
__device__ void spin(int microseconds) {
  for (const auto start = now(); now() - start < microseconds * 1000ULL;) {
  }
}
__global__ void hog(int microseconds) { spin(microseconds); }
__global__ void bystander(int microseconds) { spin(microseconds); }
__global__ void victim(int microseconds) { spin(microseconds); }
__global__ void victim_of_faults(char* bytes, int pages) {
  for (int page = blockIdx.x * blockDim.x + threadIdx.x; page < pages; page += gridDim.x * blockDim.x)
    ++bytes[page * 4096L];
}
// Each has to be loaded at its first launch.
template <int Number>
__global__ void newcomer(int microseconds) {
  spin(microseconds + Number % 2);
}

namespace {

using Kernel = void (*)(int);
constexpr int steps = 20;
constexpr int full_block = 1024;

bool fixed = false;
int sms = 0;
int wave = 0;  // of full blocks
int high = 0;
cudaStream_t first, second, third, urgent;
cudaEvent_t event;

void check(int status) {
  if (status == 0) return;
  std::fprintf(stderr, "holds: %s\n", cudaGetErrorString(static_cast<cudaError_t>(status)));
  std::exit(1);
}

template <class Function>
Function* in_driver(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault));
  return reinterpret_cast<Function*>(function);
}

void launch(Kernel kernel, cudaStream_t stream, int microseconds, int blocks = 1, int threads = 32,
            cudaLaunchAttribute attribute = {}) {
  const cudaLaunchConfig_t config{dim3(blocks), dim3(threads), 0, stream, &attribute, 1};
  check(cudaLaunchKernelEx(&config, kernel, microseconds));
}

void pause(std::chrono::microseconds time) {
  for (const auto end = std::chrono::steady_clock::now() + time; std::chrono::steady_clock::now() < end;) {
  }
}

void order(cudaStream_t before, cudaStream_t after) {
  check(cudaEventRecord(event, before));
  check(cudaStreamWaitEvent(after, event));
}

void each_step(const std::function<void()>& step, const std::function<void()>& prepare = [] {}) {
  for (int number = 0; number < steps; ++number) {
    prepare();
    nvtxRangePushA("step");
    step();
    check(cudaDeviceSynchronize());
    nvtxRangePop();
  }
}

// Captures `body` from the first stream, and launches it in each step.
void each_step_as_graph(const std::function<void()>& body, unsigned long long flags = 0) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  check(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  body();
  check(cudaStreamEndCapture(first, &graph));
  check(cudaGraphInstantiate(&instance, graph, flags));
  check(cudaGraphDestroy(graph));
  each_step([&] { check(cudaGraphLaunch(instance, first)); });
}

void starved() {
  each_step([] {
    launch(victim, first, 200, 5 * wave, full_block);
    pause(300us);
    launch(hog, fixed ? first : urgent, 200, 20 * wave, full_block);
  });
}

void launch_priority() {
  each_step([] {
    if (!fixed)
      launch(hog, first, 200, 15 * wave, full_block, {cudaLaunchAttributePriority, {}, {.priority = high}});
    launch(victim, second, 10, 1, full_block);
  });
}

void node_priority() {
  each_step_as_graph(
      [] {
        order(first, urgent);
        launch(hog, urgent, 200, fixed ? 1 : 15 * wave, full_block);
        launch(victim, first, 10, 1, full_block);
        order(urgent, first);
      },
      cudaGraphInstantiateFlagUseNodePriority);
}

// The hog leaves room for half of the victim's blocks.
void cooperative() {
  each_step([] {
    launch(hog, first, 3000, sms, full_block);
    pause(50us);
    launch(victim, second, 10, wave, full_block,
           {cudaLaunchAttributeCooperative, {}, {.cooperative = !fixed}});
  });
}

// The hog leaves room for three blocks.
void cluster() {
  each_step([] {
    launch(hog, first, 3000, wave - 3, full_block);
    pause(50us);
    launch(victim, second, 10, 8, full_block,
           {cudaLaunchAttributeClusterDimension, {}, {.clusterDim = {fixed ? 1U : 8U, 1, 1}}});
  });
}

void sleep_on(cudaStream_t stream) {
  check(cudaLaunchHostFunc(stream, [](void*) { std::this_thread::sleep_for(3ms); }, nullptr));
}

void host_function() {
  each_step([] {
    sleep_on(fixed ? third : second);
    launch(bystander, first, 3100);
    launch(victim, second, 10);
  });
}

void host_node() {
  each_step_as_graph([] {
    launch(hog, first, 100);
    if (!fixed) sleep_on(first);
    launch(victim, first, 10);
  });
}

void memory_wait() {
  unsigned* flag = nullptr;
  check(cudaMallocHost(&flag, sizeof *flag));
  auto* const wait_for_value = in_driver<decltype(cuStreamWaitValue32)>("cuStreamWaitValue32");
  each_step([&] {
    *flag = fixed ? 1 : 0;
    check(wait_for_value(second, reinterpret_cast<CUdeviceptr>(flag), 1, CU_STREAM_WAIT_VALUE_EQ));
    launch(bystander, first, 3000);
    launch(victim, second, 10);
    pause(3ms);
    *static_cast<volatile unsigned*>(flag) = 1;
  });
}

// The victim needs the hog alone, and the bystander ends just before it starts.
void graph_edge() {
  each_step_as_graph([] {
    order(first, second);
    launch(hog, second, fixed ? 1 : 3000);
    order(second, third);
    launch(bystander, second, 2000);
    launch(bystander, first, 3001);
    launch(victim, third, 10);
    order(second, first);
    order(third, first);
  });
}

template <int... Numbers>
void lazy_load(std::integer_sequence<int, Numbers...> /*numbers*/) {
  const Kernel newcomers[] = {newcomer<Numbers>...};
  char* pinned = nullptr;
  char* on_gpu = nullptr;
  check(cudaMallocHost(&pinned, 4096));
  check(cudaMalloc(&on_gpu, 4096));
  for (const Kernel kernel : newcomers) {
    if (fixed) launch(kernel, first, 1);
  }
  int step = 0;
  each_step([&] {
    launch(hog, first, 5000);
    std::thread loader([&] { launch(newcomers[step++], third, 1); });
    pause(1500us);
    check(cudaMemcpyAsync(on_gpu, pinned, 4096, cudaMemcpyDefault, urgent));
    launch(victim, second, 10);
    loader.join();
  });
}

void poll() {
  each_step([] {
    launch(hog, first, 3000);
    check(cudaEventRecord(event, first));
    while (!fixed && cudaEventQuery(event) == cudaErrorNotReady) {
    }
    launch(victim, second, 10);
  });
}

void context_event() {
  auto* const record_all = in_driver<decltype(cuCtxRecordEvent)>("cuCtxRecordEvent");
  CUcontext context = nullptr;
  check(in_driver<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&context));
  each_step([&] {
    launch(hog, first, 3000);
    check(record_all(context, event));
    if (!fixed) check(cudaStreamWaitEvent(second, event));
    launch(victim, second, 10);
  });
}

// Two streams hand work to a third, and the victim's share queues there behind the hog's.
void shared_stream() {
  each_step([] {
    launch(hog, first, 3000);
    order(first, third);
    launch(bystander, third, 50);
    const cudaStream_t helper = fixed ? urgent : third;
    launch(bystander, second, 50);
    order(second, helper);
    launch(bystander, helper, 50);
    order(helper, second);
    launch(victim, second, 10);
  });
}

void page_fault() {
  constexpr int pages = 1 << 14;
  char* bytes = nullptr;
  check(cudaMallocManaged(&bytes, pages * 4096L));
  each_step([&] { victim_of_faults<<<64, 256, 0, first>>>(bytes, pages); },
            [&] {
              for (int page = 0; page < pages; ++page) ++bytes[page * 4096L];
              if (fixed)
                check(cudaMemPrefetchAsync(bytes, pages * 4096L, {cudaMemLocationTypeDevice, 0}, 0, first));
              check(cudaDeviceSynchronize());
            });
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases{
      {"cluster", cluster},
      {"context_event", context_event},
      {"cooperative", cooperative},
      {"graph_edge", graph_edge},
      {"host_function", host_function},
      {"host_node", host_node},
      {"launch_priority", launch_priority},
      {"lazy_load", [] { lazy_load(std::make_integer_sequence<int, steps>()); }},
      {"memory_wait", memory_wait},
      {"node_priority", node_priority},
      {"page_fault", page_fault},
      {"poll", poll},
      {"shared_stream", shared_stream},
      {"starved", starved}};
  const auto chosen = cases.find(argc > 1 ? argv[1] : "");
  if (chosen == cases.end()) {
    std::fputs("usage: holds CASE [fixed], where CASE is one of:", stderr);
    for (const auto& [name, run] : cases) std::fprintf(stderr, " %s", name.c_str());
    std::fputs("\n", stderr);
    return 2;
  }
  fixed = argc > 2;

  int threads_per_sm = 0;
  check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  check(cudaDeviceGetAttribute(&threads_per_sm, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
  wave = sms * (threads_per_sm / full_block);
  check(cudaDeviceGetStreamPriorityRange(nullptr, &high));
  for (cudaStream_t* stream : {&first, &second, &third})
    check(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
  check(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, high));
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (const Kernel kernel : {hog, bystander, victim}) launch(kernel, first, 1);
  victim_of_faults<<<1, 32, 0, first>>>(nullptr, 0);
  check(cudaDeviceSynchronize());
  chosen->second();
}
