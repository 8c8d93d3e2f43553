// usage: busy [LAUNCHES [MICROSECONDS [reset]]]
// Keeps two kernels in flight, each behind an NVTX range, and prints how many ran.
//   gpuwait record -- mpirun -n 5 busy 50 2000

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

__device__ int finished;

__global__ void work(unsigned long long nanoseconds) {
  const auto now = [] {
    unsigned long long time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const unsigned long long end = now() + nanoseconds; now() < end;) {
  }
  ++finished;
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "busy: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

int main(int argc, char** argv) {
  const int launches = argc > 1 ? std::atoi(argv[1]) : 100;
  const unsigned long long nanoseconds = 1000ULL * (argc > 2 ? std::atoi(argv[2]) : 1000);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -1));
  cudaEvent_t done[2];
  for (cudaEvent_t& event : done) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  std::fprintf(stderr, "busy: running as %d\n", getpid());

  for (int i = 0; i < launches; ++i) {
    nvtxRangePushA("step");
    work<<<1, 1, 0, stream>>>(nanoseconds);
    check(cudaEventRecord(done[i % 2], stream));
    if (i > 0) check(cudaEventSynchronize(done[(i - 1) % 2]));
    nvtxRangePop();
  }
  check(cudaStreamSynchronize(stream));
  int count = 0;
  check(cudaMemcpyFromSymbol(&count, finished, sizeof count));
  std::printf("%d kernels ran\n", count);
  if (argc > 3) check(cudaDeviceReset());
}
