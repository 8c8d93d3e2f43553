#include "scenarios/run/runner.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "probes/unsupported.hpp"
#include "scenarios/plan/plan.hpp"
#include "scenarios/run/assembler.hpp"
#include "scenarios/run/commands.hpp"
#include "scenarios/run/mps.hpp"
#include "scenarios/run/task_barrier.hpp"
#include "scenarios/run/workers.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr Nanos set_up_timeout = 120s;
constexpr Nanos running_timeout = 10s;
// The time that every thread is given to wake up before a pass starts.
constexpr Nanos head_start = 5ms;

// A worker, and the copy of a mix's process that it stands for.
struct Assignment {
  std::size_t process = 0;
  int copy = 0;
  Worker* worker = nullptr;
};

std::vector<Worker*> workers_of(const std::vector<Assignment>& assignments) {
  std::vector<Worker*> workers;
  for (const Assignment& assigned : assignments) {
    if (assigned.worker != nullptr) workers.push_back(assigned.worker);
  }
  return workers;
}

Command with_barrier(Command worker, const TaskBarrier& barrier) {
  worker.descriptors[barrier_descriptor] = barrier.descriptor();
  return worker;
}

class Runner {
 public:
  Runner(const ScenarioInput& input, const RunOptions& options, Trace& trace)
      : input_(input),
        options_(options),
        trace_(trace),
        assembler_(trace),
        workers_(with_barrier(options.worker, barrier_), [this] { report(); }) {}

  void run_point(const Mix& mix, std::size_t point) {
    progress_ = {.point = point, .doing = "starting"};
    try {
      measure_point(mix, point);
    } catch (const Unsupported& reason) {
      running_ = {};
      trace_.points[static_cast<PointId>(point)].skipped = reason.what();
      workers_.keep_only({});
    }
  }

 private:
  void report() {
    if (running_) progress_.share = running_();
    options_.meanwhile(progress_);
  }

  // Nothing reaches the trace until all of the point has been measured.
  void measure_point(const Mix& mix, std::size_t point) {
    const std::vector<Assignment> assignments = assign_workers(mix);
    RunningCommands commands(mix.commands, command_environment(), clock_, [this] { report(); });
    commands.wait_until_ready();
    progress_.doing = "measuring";
    const TrialLog together = measure(mix, {.point = point}, assignments);
    commands.check();
    // Only a single command is measured alone. Of several, each would have to be started again.
    std::optional<Interval> command_alone;
    if (mix.commands.size() == 1) {
      progress_.doing = mix.commands.front().name + " alone";
      const Nanos measured = together.back().after.reading.host - together.front().start;
      commands.wait(head_start);
      const Time start = clock_.now();
      command_alone = {start, start + measured / 10};
      commands.wait(measured / 10);
    }
    std::vector<Trace> recorded = commands.finish();
    std::vector<std::pair<Mix, TrialLog>> alone_trials;
    for (std::size_t task = 0; task < mix.tasks.size(); ++task) {
      Mix single = alone(mix, task);
      if (assembler_.has_alone(single)) continue;
      progress_.doing = mix.tasks[task].name + " alone";
      const Assignment& assigned = *std::ranges::find_if(assignments, [&](const Assignment& each) {
        return mix.processes[each.process].name == mix.tasks[task].process;
      });
      TrialLog log = measure(single, {.point = point, .alone = task}, {{.worker = assigned.worker}});
      alone_trials.emplace_back(std::move(single), std::move(log));
    }
    for (const auto& [single, log] : alone_trials)
      assembler_.add_alone(static_cast<PointId>(point), single, log);
    const TrialId trial = assembler_.add_together(static_cast<PointId>(point), mix, together);
    std::optional<TrialId> by_itself;
    if (command_alone)
      by_itself = trace_.trials.add(
          {.point = static_cast<PointId>(point), .alone = true, .windows = {*command_alone}});
    for (std::size_t i = 0; i < recorded.size(); ++i)
      add_command(trace_, mix.commands[i], std::move(recorded[i]), trial, by_itself);
  }

  [[nodiscard]] std::map<std::string, std::string> command_environment() const {
    std::map<std::string, std::string> environment;
    if (daemon_) environment = daemon_->client_environment();
    environment.try_emplace("CUDA_VISIBLE_DEVICES", options_.device.uuid);
    return environment;
  }

  // Workers are kept from point to point where they can be, because each takes half a second to start.
  std::vector<Assignment> assign_workers(const Mix& mix) {
    std::vector<Worker*> spare = workers_.all();
    std::vector<Assignment> assignments;
    std::vector<ProcessSetup> setups;
    const bool mps = mix.processes.front().setup.mps;
    if (mps != daemon_.has_value()) {
      workers_.keep_only({});
      spare.clear();
      daemon_.reset();
      if (mps) daemon_.emplace(options_.keeper, options_.device.uuid, [this] { report(); });
    }
    for (std::size_t process = 0; process < mix.processes.size(); ++process) {
      ProcessSetup& setup = setups.emplace_back(mix.processes[process].setup);
      if (daemon_) setup.environment.merge(std::map(daemon_->client_environment()));
      for (int copy = 0; copy < mix.processes[process].copies; ++copy) {
        const auto fit = std::ranges::find(spare, setup, &Worker::setup);
        assignments.push_back(
            {.process = process, .copy = copy, .worker = fit == spare.end() ? nullptr : *fit});
        if (fit != spare.end()) spare.erase(fit);
      }
    }
    workers_.keep_only(workers_of(assignments));

    std::vector<Worker*> started;
    for (Assignment& assigned : assignments) {
      const ProcessSpec& process = mix.processes[assigned.process];
      if (assigned.worker == nullptr) {
        assigned.worker = started.emplace_back(&workers_.start(setups[assigned.process]));
        assigned.worker->channel.send(Request(Hello{.scenario = input_,
                                                    .device = mps ? 0 : options_.device.ordinal,
                                                    .cupti = options_.cupti,
                                                    .wait = process.setup.wait,
                                                    .mps = mps,
                                                    .clock_origin = clock_.origin()}));
      }
      assigned.worker->name = copy_name(process.name, assigned.copy, process.copies);
    }
    for (const Greeting& greeting : workers_.answers<Greeting>(started, set_up_timeout)) {
      if (options_.cupti) trace_.provenance.versions["cupti"] = greeting.cupti_version;
    }
    return assignments;
  }

  template <class Answer>
  std::vector<Answer> ask(const std::vector<Worker*>& workers, const Request& request, Nanos timeout) {
    for (Worker* worker : workers) worker->channel.send(request);
    return workers_.answers<Answer>(workers, timeout);
  }

  [[nodiscard]] double share_done(const Timing& pass) const {
    if (pass.rounds > 0) return static_cast<double>(barrier_.rounds_measured()) / pass.rounds;
    const std::chrono::duration<double> elapsed = clock_.now() - barrier_.start();
    return std::clamp(elapsed / (pass.warmup + pass.duration), 0.0, 1.0);
  }

  TrialLog measure(const Mix& mix, Prepare order, const std::vector<Assignment>& assignments) {
    const std::vector<Worker*> workers = workers_of(assignments);
    const std::vector<Timing> passes = passes_of(mix);
    // The timer is the GPU's, so one process reads it for all.
    const auto read_clock = [&] {
      return ask<TimerReading>({workers.front()}, ReadClock{}, set_up_timeout).front();
    };
    TrialLog trial;
    for (order.pass = 0; order.pass < passes.size(); ++order.pass) {
      for (const Assignment& assigned : assignments) {
        order.process = assigned.process;
        order.copy = assigned.copy;
        assigned.worker->channel.send(Request(order));
      }
      workers_.answers<Done>(workers, set_up_timeout);

      PassLog& pass = trial.emplace_back(PassLog{.timing = passes[order.pass], .before = read_clock()});
      pass.start = clock_.now() + head_start;
      barrier_.reset(mix.thread_count(), pass.start);
      if (!order.alone) {
        running_ = [&] {
          return (static_cast<double>(order.pass) + share_done(pass.timing)) /
                 static_cast<double>(passes.size());
        };
      }
      ask<Done>(workers, Run{}, running_timeout);
      running_ = {};
      pass.after = read_clock();
      pass.processes = ask<ProcessLog>(workers, Collect{}, set_up_timeout);
    }
    return trial;
  }

  const ScenarioInput& input_;
  const RunOptions& options_;
  Trace& trace_;
  Assembler assembler_;
  HostClock clock_ = HostClock::starting_now();
  TaskBarrier barrier_ = TaskBarrier::create();
  Progress progress_;
  std::function<double()> running_;
  std::optional<MpsDaemon> daemon_;  // outlives its clients
  Workers workers_;
};

}  // namespace

RunResult run_scenario(const ScenarioInput& input, const Scenario& scenario, const RunOptions& options) {
  RunResult result;
  Trace& trace = result.trace;
  trace.provenance = {.recorded_at = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                      .collector = options.cupti ? "cupti" : "probes",
                      .scenario = scenario.source};
  trace.provenance.evidence = {evidence::blocking_calls, evidence::event_waits};
  if (options.cupti) trace.provenance.evidence.insert(evidence::overheads);
  trace.question = scenario.question;
  trace.devices.add(options.device);
  for (const Mix& mix : scenario.mixes) trace.points.add(mix.point);
  try {
    Runner runner(input, options, trace);
    for (std::size_t point = 0; point < scenario.mixes.size(); ++point) {
      if (!scenario.mixes[point].point.skipped) runner.run_point(scenario.mixes[point], point);
    }
  } catch (const std::exception& error) {
    trace.provenance.partial = error.what();
    result.failure = std::current_exception();
  }
  return result;
}

}  // namespace gpuwait
