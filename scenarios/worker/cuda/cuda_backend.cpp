#include "collectors/cupti/collector.hpp"
#include "collectors/cupti/library.hpp"
#include "probes/clock_reader.hpp"
#include "probes/device_query.hpp"
#include "probes/runtime.hpp"
#include "scenarios/worker/cuda/pass.hpp"
#include "scenarios/worker/serve.hpp"

namespace gpuwait {
namespace {

// A client that cannot reach the daemon runs without it, silently.
void check_mps(const Hello& hello) {
  int attached = 0;
  check(cudaDeviceGetAttribute(&attached, cudaDevAttrMpsEnabled, hello.device), "asking whether MPS is on");
  if (hello.mps && attached == 0)
    throw Unsupported("the MPS daemon started, but a worker did not attach to it");
  if (!hello.mps && attached != 0) throw RunError("a worker attached to an MPS daemon that is not gpuwait's");
}

Gpu open_gpu(const Hello& hello) {
  try {
    Device device = query_device(hello.device);
    Context primary = Context::primary(hello.device, hello.wait);
    check_mps(hello);
    return {.device = std::move(device),
            .clock = HostClock(hello.clock_origin),
            .primary = std::move(primary),
            .probes = KernelLibrary::probes()};
  } catch (const RunError& error) {
    if (hello.mps) throw Unsupported(std::string("under MPS: ") + error.what());
    throw;
  }
}

class CudaBackend : public Backend {
 public:
  Greeting start(const Hello& hello) override {
    try {
      if (hello.cupti) cupti_ = &CuptiCollector::start(HostClock(hello.clock_origin));
    } catch (const RunError& error) {
      throw RunError(std::string(error.what()) + "; --collector probes needs no CUPTI");
    }
    gpu_ = std::make_unique<Gpu>(open_gpu(hello));
    clock_reader_ = std::make_unique<ClockReader>(gpu_->probes, gpu_->clock);
    return {.cupti_version = hello.cupti ? CuptiLibrary::get().version() : ""};
  }

  TimerReading read_clock() override { return clock_reader_->read(); }

  void prepare(const Mix& mix, const Prepare& order, std::uint64_t seed, TaskBarrier& barrier) override {
    pass_ = std::make_unique<Pass>(*gpu_, mix, order, barrier);
    if (cupti_ != nullptr) cupti_->expect_threads(pass_->thread_count());
    pass_->set_up(seed);
  }

  void run(const std::function<bool()>& go_on) override { pass_->run(go_on); }

  ProcessLog collect() override {
    ProcessLog log = pass_->collect();
    if (cupti_ != nullptr) log.activity = cupti_->take();
    pass_.reset();
    gpu_->primary.make_current();
    return log;
  }

 private:
  CuptiCollector* cupti_ = nullptr;
  std::unique_ptr<Gpu> gpu_;
  std::unique_ptr<ClockReader> clock_reader_;
  std::unique_ptr<Pass> pass_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend() { return std::make_unique<CudaBackend>(); }

std::string describe_cupti() { return CuptiLibrary::get().version() + ", " + CuptiLibrary::get().path(); }

}  // namespace gpuwait
