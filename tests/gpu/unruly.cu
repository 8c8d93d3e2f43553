// usage: unruly fork|exec|_exit|_exit-at-once|_exit-done|reset|hang
// Runs 100 kernels, does that, and runs 100 more if it is still there.

#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

__global__ void work() {}

// Stands for one that never ends.
__global__ void stuck(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// For some seconds, with a second stream that waits for the first.
void hang() {
  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;
  cudaEvent_t event = nullptr;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  stuck<<<1, 1, 0, first>>>(6'000'000'000);
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event);
  work<<<1, 1, 0, second>>>();
  cudaDeviceSynchronize();
}

void run_kernels() {
  for (int i = 0; i < 100; ++i) work<<<1, 1>>>();
  if (cudaDeviceSynchronize() != cudaSuccess) std::exit(1);
}

int main(int argc, char** argv) {
  const std::string_view deed = argc > 1 ? argv[1] : "";
  run_kernels();
  if (deed == "_exit-done") _exit(0);
  if (deed == "_exit-at-once") std::_Exit(0);
  if (deed == "_exit" || deed == "exec") usleep(500'000);
  if (deed == "_exit") std::_Exit(0);
  if (deed == "exec") return execl(argv[0], argv[0], nullptr);
  if (deed == "reset" && cudaDeviceReset() != cudaSuccess) return 1;
  if (deed == "hang") hang();
  if (deed == "fork") {
    if (fork() == 0) std::exit(0);  // with the parent's exit handlers
    wait(nullptr);
  }
  if (!deed.empty()) run_kernels();
}
