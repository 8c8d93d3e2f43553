#include "scenarios/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "probes/unsupported.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

// The GPU's timer drifts by about a microsecond a second, at a rate that holds for this long.
constexpr Nanos longest_pass = 10s;

// The least that a step takes, on any GPU.
Seconds least_time(const Step& step) {
  if (const auto* host = step.as<HostTimeStep>()) return host->time;
  const auto* kernel = step.as<KernelStep>();
  if (kernel == nullptr) return {};
  if (!kernel->item_times.empty()) return std::ranges::max(kernel->item_times);
  const bool whole_waves = kernel->grid.unit == GridSize::Unit::waves && kernel->grid.leave_sms == 0;
  return kernel->block_time * (whole_waves ? std::max(std::floor(kernel->grid.factor), 1.0) : 1.0);
}

// What it would take on a small GPU, as far as the scenario says.
Seconds generous_time(const Step& step) {
  const auto* kernel = step.as<KernelStep>();
  if (kernel == nullptr) return least_time(step);
  const double waves = kernel->grid.unit == GridSize::Unit::blocks
                           ? static_cast<double>(volume(kernel->grid.blocks)) / 16
                           : kernel->grid.factor;
  return kernel->block_time * std::ceil(waves) +
         std::accumulate(kernel->item_times.begin(), kernel->item_times.end(), Nanos{});
}

Nanos bounded(Seconds time) {
  return std::chrono::duration_cast<Nanos>(std::min<Seconds>(time, limit::time));
}

}  // namespace

std::string copy_name(const std::string& name, int copy, int copies) {
  return copies == 1 ? name : fmt::format("{}#{}", name, copy);
}

Mix alone(const Mix& mix, std::size_t task) {
  const TaskSpec& original = mix.tasks[task];
  Mix single{
      .point = mix.point, .timing = mix.timing, .processes = {mix.process_of(original)}, .tasks = {original}};
  single.processes.front().copies = 1;
  single.tasks.front().copies = 1;
  std::vector<Step>& steps = single.tasks.front().steps;
  const std::set<std::string> own = original.recorded_events();
  std::erase_if(steps, [&](const Step& step) {
    return step.as<EventStep>() != nullptr && !own.contains(step.as<EventStep>()->event);
  });
  // A task may do nothing but wait for others, and a job needs a step.
  if (steps.empty()) steps.push_back({.action = HostTimeStep{}, .place = original.place});
  single.timing.duration /= 10;
  single.timing.rounds = mix.timing.rounds == 0 ? 0 : std::max(mix.timing.rounds / 10, 1);
  single.timing.warmup = {};
  // A thread's first launch is many times slower than the rest. If the run alone has enough jobs, it
  // gets a warm-up, so that this launch is not measured.
  constexpr int enough_jobs = 10;
  if (mix.timing.warmup == Nanos::zero()) return single;
  if (single.timing.rounds >= enough_jobs) {
    --single.timing.rounds;
    single.timing.warmup = 1ns;
  } else if (single.timing.duration >=
             enough_jobs * (shortest_job(original) + original.release.time + original.release.jitter)) {
    single.timing.warmup = single.timing.duration / enough_jobs;
    single.timing.duration -= single.timing.warmup;
  }
  return single;
}

std::vector<Timing> passes_of(const Mix& mix) {
  const Timing& whole = mix.timing;
  Seconds length = whole.duration;
  std::int64_t most_passes = INT32_MAX;
  if (whole.rounds > 0) {
    for (const TaskSpec& task : mix.tasks) {
      const Seconds round =
          whole.round_gap + task.release.time + task.release.jitter / 2 + shortest_job(task);
      length = std::max(length, round * whole.rounds);
    }
    most_passes = whole.rounds;
  }
  // Each pass starts the schedule afresh, so it must hold many periods.
  for (const TaskSpec& task : mix.tasks) {
    if (whole.rounds > 0) break;
    const Nanos period = std::max(task.release.time + task.release.jitter, shortest_job(task));
    most_passes = std::clamp<std::int64_t>(whole.duration / (20 * period), 1, most_passes);
  }
  const auto count = static_cast<std::int64_t>(
      std::clamp(std::ceil(length / longest_pass), 1.0, static_cast<double>(most_passes)));
  std::vector<Timing> passes;
  for (std::int64_t i = 0; i < count; ++i) {
    Timing& pass = passes.emplace_back(whole);
    pass.duration = whole.duration * (i + 1) / count - whole.duration * i / count;
    pass.rounds = static_cast<int>((whole.rounds * (i + 1) / count) - (whole.rounds * i / count));
  }
  return passes;
}

Nanos cool_down_of(const Mix& mix) {
  Seconds all{};
  for (const TaskSpec& task : mix.tasks) {
    all += Seconds(shortest_job(task)) * task.in_flight * task.copies * mix.process_of(task).copies;
  }
  return bounded(std::min<Nanos>(mix.timing.duration, 2s) + 3 * all);
}

Nanos shortest_job(const TaskSpec& task) {
  // Steps of one stream run in sequence, and so do those on the host, which have the last element.
  std::vector<Seconds> lanes(task.streams.size() + 1);
  for (const Step& step : task.steps) {
    if (!step.is_kernel(KernelKind::persistent))
      lanes[step.stream.value_or(task.streams.size())] += least_time(step);
    if (step.is_op() && task.graph == GraphMode::none && !step.is_kernel(KernelKind::persistent))
      lanes.back() += 1us;
  }
  return std::max<Nanos>(bounded(std::ranges::max(lanes)), 1us);
}

Nanos timeout_of(const Mix& mix) {
  Seconds all{};
  Nanos latest_release{};  // a step may wait for an event of a job that is not due yet
  for (const TaskSpec& task : mix.tasks) {
    if (!task.recorded_events().empty())
      latest_release = std::max(latest_release, task.release.time + task.release.jitter);
    for (const Step& step : task.steps) {
      all += generous_time(step) * task.in_flight * task.copies * mix.process_of(task).copies;
    }
  }
  // A starved task may have to wait for the others to stop.
  const Timing pass = passes_of(mix).front();
  return mix.timing.timeout.value_or(
      bounded(5s + 2 * all + latest_release + pass.warmup + pass.duration + cool_down_of(mix)));
}

FittedKernel fit_in_advance(const Step& step, const Device& device) {
  const KernelStep& kernel = *step.as<KernelStep>();
  return fit_kernel(step, {.registers = kernel.registers}, device, device.limits.value().sms);
}

void fit_to_device(Scenario& scenario, const Device& device) {
  for (Mix& mix : scenario.mixes) {
    try {
      for (const TaskSpec& task : mix.tasks) {
        for (const Step& step : task.steps) {
          if (step.as<KernelStep>() != nullptr) fit_in_advance(step, device);
        }
      }
    } catch (const Unsupported& reason) {
      mix.point.skipped = reason.what();
    }
  }
}

}  // namespace gpuwait
