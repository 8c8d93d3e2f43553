#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <list>
#include <memory>

#include "scenarios/run/protocol.hpp"
#include "scenarios/worker/cuda/cuda_task.hpp"

namespace gpuwait {

// One process's part in one pass: a thread to each copy of each of its tasks, and their watchdog.
//
// After a failure its threads may be stuck for good, so it must not be destroyed: the worker exits instead.
class Pass {
 public:
  Pass(const Gpu& gpu, const Mix& mix, const Prepare& order, TaskBarrier& barrier);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass();

  [[nodiscard]] int thread_count() const;
  // Returns when every thread has all that it needs and waits for the start.
  void set_up(std::uint64_t seed);
  void run(const std::function<bool()>& go_on);
  ProcessLog collect();

 private:
  struct Thread {
    std::unique_ptr<CudaTask> task;
    std::promise<void> ready;
    std::future<void> done;
  };

  void run_thread(Thread& thread, const CudaTask::Setting& setting, const Schedule& schedule);
  [[nodiscard]] bool all_done(Nanos patience);
  void stop();

  Prepare order_;
  TaskBarrier& barrier_;
  Timing timing_;
  Nanos timeout_;
  int shared_cpu_;
  ProcessResources resources_;
  std::atomic<bool> go_{false};
  std::atomic<bool> stop_{false};
  std::list<Thread> threads_;
};

}  // namespace gpuwait
