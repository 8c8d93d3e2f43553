// A CUDA loop with one trouble, named after the reason that gpuwait gives it. The line to blame ends in
// that name. Compile it with -g to get lines.
//   gpuwait record -- ./in_cuda healthy|allocation|blocked|host_code|launch_bound|pageable|sync

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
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

void rank_candidates(std::vector<unsigned>& scores) {
  for (unsigned& score : scores) score = score * 1664525 + 1013904223;
  std::sort(scores.begin(), scores.end());  // host_code
}

int main(int argc, char** argv) {
  const std::string trouble = argc > 1 ? argv[1] : "healthy";
  const int count = trouble == "launch_bound" ? 256 : trouble == "sync" ? 1 << 22 : 1 << 25;
  std::vector<float> input(1 << 22);
  std::vector<unsigned> scores(40'000);
  std::iota(scores.begin(), scores.end(), 0);
  float* values = nullptr;
  check(cudaMalloc(&values, sizeof(float) << 25));

  for (int step = 0; step < 100; ++step) {
    nvtxRangePushA("step");
    void* scratch = nullptr;
    if (trouble == "allocation") check(cudaMalloc(&scratch, 1 << 30));  // allocation
    if (trouble == "pageable")
      check(cudaMemcpy(values, input.data(), sizeof(float) << 22, cudaMemcpyDefault));  // pageable
    if (trouble == "host_code") rank_candidates(scores);
    if (trouble == "blocked") std::this_thread::sleep_for(std::chrono::milliseconds(2));  // blocked
    for (int layer = 0; layer < 20; ++layer) {
      scale<<<count / 256, 256>>>(values, count);             // launch_bound
      if (trouble == "sync") check(cudaDeviceSynchronize());  // sync
    }
    if (scratch != nullptr) check(cudaFree(scratch));  // allocation
    check(cudaStreamSynchronize(nullptr));
    nvtxRangePop();
  }
}
