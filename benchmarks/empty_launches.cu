// usage: empty_launches COUNT
// Launches empty kernels back to back, and prints what a launch took as JSON.

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

__global__ void empty() {}

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  const auto now = [] { return std::chrono::duration<double>(Clock::now().time_since_epoch()).count(); };
  constexpr int start_up = 1000;
  const int count = argc == 2 ? std::atoi(argv[1]) : 0;
  if (count <= start_up) return std::fprintf(stderr, "usage: empty_launches COUNT, above 1000\n"), 2;

  std::vector<double> took(count - start_up, 1);
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  for (int i = 0; i < start_up; ++i) empty<<<1, 1, 0, stream>>>();
  cudaStreamSynchronize(stream);

  const double start = now();
  double last = start;
  for (double& each : took) {
    empty<<<1, 1, 0, stream>>>();
    const double before = last;
    last = now();
    each = last - before;
  }
  cudaStreamSynchronize(stream);
  const double end = now();
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess)
    return std::fprintf(stderr, "empty_launches: %s\n", cudaGetErrorString(status)), 1;

  std::printf(R"({"each_us": %.4f, "longest_us": %.1f, "ended": %.6f, "stalls": [)",
              (end - start) / took.size() * 1e6, *std::max_element(took.begin(), took.end()) * 1e6, end);
  const char* comma = "";
  for (std::size_t i = 0; i < took.size(); ++i) {
    if (took[i] < 200e-6) continue;
    std::printf("%s[%zu, %.0f]", comma, i + start_up, took[i] * 1e6);
    comma = ", ";
  }
  std::puts("]}");
}
