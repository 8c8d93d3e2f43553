// usage: requests SECONDS LAUNCHES
// Serves requests of so many empty kernels as fast as it can, each in a range, and prints their times as
// JSON.

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void empty() {}

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  if (argc != 3) return std::fprintf(stderr, "usage: requests SECONDS LAUNCHES\n"), 2;
  const int launches = std::atoi(argv[2]);
  empty<<<1, 1>>>();
  cudaDeviceSynchronize();

  // By the microsecond, so that the program's own memory stays the same.
  std::vector<long> counts(100'000);
  long requests = 0;
  const auto end = Clock::now() + std::chrono::seconds(std::atoi(argv[1]));
  for (auto start = Clock::now(); start < end; start = Clock::now(), ++requests) {
    nvtxRangePushA("request");
    for (int i = 0; i < launches; ++i) empty<<<1, 1>>>();
    cudaStreamSynchronize(nullptr);
    nvtxRangePop();
    ++counts[std::min<std::size_t>((Clock::now() - start) / std::chrono::microseconds(1), counts.size() - 1)];
  }
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess)
    return std::fprintf(stderr, "requests: %s\n", cudaGetErrorString(status)), 1;

  const auto quantile = [&](double share) {
    std::size_t micros = 0;
    for (long below = counts[0]; below < share * requests;) below += counts[++micros];
    return micros;
  };
  std::printf(R"({"requests": %ld, "p50": %zu, "p99": %zu, "p99.9": %zu, "p99.99": %zu})"
              "\n",
              requests, quantile(0.5), quantile(0.99), quantile(0.999), quantile(0.9999));
}
