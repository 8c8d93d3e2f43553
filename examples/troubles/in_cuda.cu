// A CUDA loop with one trouble, named after the reason that gpuwait gives it.
//   gpuwait record -- ./in_cuda healthy|allocation|host_code|launch_bound|pageable|sync

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

__global__ void scale(float* values, int count) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count) values[at] = values[at] * 0.5F + 1;
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "in_cuda: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

int main(int argc, char** argv) {
  const std::string trouble = argc > 1 ? argv[1] : "healthy";
  const int count = trouble == "launch_bound" ? 256 : trouble == "sync" ? 1 << 22 : 1 << 25;
  std::vector<float> input(1 << 22);
  float* values = nullptr;
  check(cudaMalloc(&values, sizeof(float) << 25));

  for (int step = 0; step < 100; ++step) {
    nvtxRangePushA("step");
    void* scratch = nullptr;
    if (trouble == "allocation") check(cudaMalloc(&scratch, 1 << 30));
    if (trouble == "pageable")
      check(cudaMemcpy(values, input.data(), sizeof(float) << 22, cudaMemcpyDefault));
    if (trouble == "host_code") {
      nvtxRangePushA("prepare");
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      nvtxRangePop();
    }
    for (int layer = 0; layer < 20; ++layer) {
      scale<<<count / 256, 256>>>(values, count);
      if (trouble == "sync") check(cudaDeviceSynchronize());
    }
    if (scratch != nullptr) check(cudaFree(scratch));
    check(cudaStreamSynchronize(nullptr));
    nvtxRangePop();
  }
}
