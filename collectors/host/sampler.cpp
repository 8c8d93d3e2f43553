#include "collectors/host/sampler.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/resource.h>

#include <fstream>
#include <future>
#include <random>

#include "collectors/host/process_sampler.hpp"

namespace gpuwait::host {

Sampler::Sampler(const std::filesystem::path& folder, SpoolControl& control, bool with_stacks)
    : control_file_(folder.filename() / control_name),
      control_(&control),
      clock_(control.origin),
      with_stacks_(with_stacks),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Sampler::~Sampler() = default;

// A process in a container of its own, or on another host, announces a pid that means another process here.
bool Sampler::is_recorded(pid_t pid) const {
  std::ifstream maps(fmt::format("/proc/{}/maps", pid));
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with(control_file_)) return true;
  }
  return false;
}

void Sampler::admit(ThreadList::Entry entry) {
  if (entry.thread != 0) {
    if (const auto found = running_.find(entry.pid); found != running_.end())
      found->second->watch(entry.thread);
  } else if (is_recorded(entry.pid)) {
    all_.emplace_back(entry.pid, std::make_unique<ProcessSampler>(entry.pid, clock_, with_stacks_));
    running_[entry.pid] = all_.back().second.get();
  } else {
    unseen_.push_back(entry.pid);
  }
}

void Sampler::look(std::vector<ThreadList::Entry>& announced) try {
  if (!failure_.empty() || clock_.now() >= control_->until.load()) return;
  std::ranges::copy(control_->threads.take(), std::back_inserter(announced));
  if (clock_.now() >= control_->from) {
    for (const ThreadList::Entry entry : std::exchange(announced, {})) admit(entry);
  }
  std::erase_if(running_, [](const auto& each) { return !each.second->sample(); });
} catch (const std::exception& error) {
  failure_ = error.what();
}

void Sampler::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "sampler");
  // The program has been started already, and keeps its own limit.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  std::vector<ThreadList::Entry> announced;
  std::minstd_rand random;
  // Uneven pauses cannot fall into step with a loop of the program.
  std::uniform_int_distribution<Nanos::rep> pause(sampling_period.count() * 3 / 4,
                                                  sampling_period.count() * 9 / 8);
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_, std::try_to_lock);
    const std::vector<std::function<void()>> errands =
        lock ? std::exchange(errands_, {}) : decltype(errands_)();
    lock = {};
    for (const std::function<void()>& errand : errands) errand();
    const Nanos before = read_clock(CLOCK_THREAD_CPUTIME_ID);
    look(announced);
    // With many threads it looks less often, and takes a third of a core at most.
    const Nanos spent = read_clock(CLOCK_THREAD_CPUTIME_ID) - before;
    std::this_thread::sleep_for(
        std::max(Nanos(pause(random)) - spent, std::min(2 * spent, 10 * sampling_period)));
  }
}

void Sampler::post(std::function<void()> errand) {
  const std::scoped_lock lock(mutex_);
  errands_.push_back(std::move(errand));
}

SampledProcesses Sampler::copy(Interval within, bool with_native_stacks) {
  const auto task = std::make_shared<std::packaged_task<SampledProcesses()>>([=, this] {
    SampledProcesses processes;
    for (auto& [pid, sampler] : all_) processes.emplace(pid, sampler->copy(within, with_native_stacks));
    return processes;
  });
  std::future<SampledProcesses> copied = task->get_future();
  post([task] { (*task)(); });
  return copied.get();
}

void Sampler::keep_only(std::vector<Interval> stretches) {
  post([this, kept = std::move(stretches)] {
    try {
      drop_samples(kept);
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
  });
}

// A sampler never forgets a stack, so one that has seen too many makes way for a new one.
void Sampler::drop_samples(std::span<const Interval> kept) {
  constexpr std::size_t most_stacks = 200'000;
  for (auto& [pid, sampler] : running_) {
    if (sampler->stacks() < most_stacks) continue;
    const std::vector<pid_t> threads = sampler->threads();
    sampler =
        all_.emplace_back(pid, std::make_unique<ProcessSampler>(pid, clock_, with_stacks_)).second.get();
    for (const pid_t thread : threads) sampler->watch(thread);
  }
  std::erase_if(all_, [&](const auto& each) {
    each.second->keep_only(kept);
    const auto running = running_.find(each.first);
    return each.second->is_empty() && (running == running_.end() || running->second != each.second.get());
  });
  unseen_.clear();
}

SampledProcesses Sampler::finish() {
  thread_ = {};
  SampledProcesses processes;
  for (auto& [pid, sampler] : all_) processes.emplace(pid, sampler->finish());
  for (const pid_t pid : unseen_) {
    processes.emplace(pid, Trace{})
        ->second.provenance.notes.emplace_back(
            "A process was not sampled: it ended at once, or the recorder may not look at it in /proc.");
  }
  for (auto& [pid, trace] : processes) {
    if (!failure_.empty()) trace.provenance.notes.push_back("Sampling ended early: " + failure_ + '.');
  }
  return processes;
}

}  // namespace gpuwait::host
