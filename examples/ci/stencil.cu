// A solver to gate against a baseline. Each argument plants a regression that makes a step about a quarter
// slower.
//   gpuwait check --baseline old.gpuwait -- ./stencil [host_work|sync|slow_kernel]

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

__global__ void relax(const float* from, float* to, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < count - 1) to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3;
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

__attribute__((noinline)) void update_boundary() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(860);
  while (std::chrono::steady_clock::now() < end) {
  }
}

int main(int argc, char** argv) {
  const std::string regression = argc > 1 ? argv[1] : "";
  const int count = (regression == "slow_kernel" ? 71 : 56) << 17;
  float* from = nullptr;
  float* to = nullptr;
  for (float** values : {&from, &to}) {
    check(cudaMalloc(values, sizeof(float) * count));
    check(cudaMemset(*values, 0, sizeof(float) * count));
  }
  for (int step = 0; step < 100; ++step) {
    nvtxRangePushA("step");
    if (regression == "host_work") update_boundary();
    for (int sweep = 0; sweep < 100; ++sweep) {
      relax<<<count / 256, 256>>>(from, to, count);
      std::swap(from, to);
      if (regression == "sync") check(cudaDeviceSynchronize());
    }
    check(cudaDeviceSynchronize());
    nvtxRangePop();
  }
}
