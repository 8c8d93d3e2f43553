#include "scenarios/run/task_barrier.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <thread>

namespace gpuwait {

// The plain members are written only while all other threads wait for `generation` to change.
struct TaskBarrier::State {
  int threads;
  Time start;
  Round round;
  bool over;
  int warmed;
  std::atomic<int> measured;
  std::atomic<int> measuring;
  std::atomic<int> arrived;
  std::atomic<unsigned> generation;
};

int warmup_rounds(const Timing& pass) {
  return pass.warmup == Nanos::zero() ? 0 : std::max(pass.rounds / 4, 1);
}

TaskBarrier TaskBarrier::create() {
  Descriptor memory(check_system(memfd_create("gpuwait", MFD_CLOEXEC), "sharing memory with the workers"));
  check_system(ftruncate(memory.get(), sizeof(State)), "sharing memory with the workers");
  return TaskBarrier(std::move(memory));
}

TaskBarrier::TaskBarrier(Descriptor memory) : memory_(std::move(memory)) {
  void* address = mmap(nullptr, sizeof(State), PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0);
  check_system(address == MAP_FAILED ? -1 : 0, "sharing memory with the workers");
  state_ = {static_cast<State*>(address), [](State* state) { munmap(state, sizeof(State)); }};
}

void TaskBarrier::reset(int threads, Time start) {
  new (state_.get()) State{.threads = threads, .start = start, .measuring = threads};
}

Time TaskBarrier::start() const { return state_->start; }

std::optional<Round> TaskBarrier::next_round(const Timing& pass, const HostClock& clock,
                                             const std::atomic<bool>& stop) {
  State& state = *state_;
  const unsigned generation = state.generation;
  if (++state.arrived == state.threads) {
    state.arrived = 0;
    const Time start = std::max(clock.now() + pass.round_gap, state.start);
    const bool warming =
        state.warmed < warmup_rounds(pass) && (state.warmed == 0 || start < state.start + pass.warmup);
    state.round = {.start = start, .measured = !warming};
    state.over = state.measured == pass.rounds;
    if (warming) ++state.warmed;
    if (!warming && !state.over) ++state.measured;
    ++state.generation;
  }
  while (state.generation == generation) {
    if (stop) return std::nullopt;
    std::this_thread::yield();
  }
  if (state.over || stop) return std::nullopt;
  return state.round;
}

int TaskBarrier::rounds_measured() const { return state_->measured; }

void TaskBarrier::finish_measuring() { --state_->measuring; }

bool TaskBarrier::anyone_measuring() const { return state_->measuring > 0; }

}  // namespace gpuwait
