#include "scenarios/check/gate_runs.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "collectors/import/open_trace.hpp"
#include "os/child_process.hpp"
#include "os/descriptor.hpp"
#include "os/interruption.hpp"
#include "os/pending_file.hpp"
#include "scenarios/check/measure.hpp"
#include "text/error.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

Trace record_once(std::vector<std::string> words, const std::string& program,
                  const std::filesystem::path& beside) {
  const PendingFile file(beside);
  std::string pattern;
  for (const char letter : file.path()) pattern.append(letter == '%' ? 2 : 1, letter);
  words.insert(words.begin(), {"record", "--quiet", "--output", pattern});
  // Every run must get the same input.
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  defer_interruptions();
  ChildProcess recorder({.program = "/proc/self/exe",
                         .arguments = words,
                         .descriptors = {{STDIN_FILENO, nothing.get()}},
                         .signal_if_orphaned = SIGTERM});
  try {
    while (!recorder.wait(50ms)) check_interruption();
  } catch (const Interrupted& interruption) {
    // The recorder tidies up once the program has ended.
    kill(-recorder.pid(), interruption.signal());
    recorder.wait(10s);
    throw;
  }
  if (!recorder.has_succeeded())
    throw RunError(fmt::format("{} {}, so that run is not judged", program, recorder.fate()));
  if (std::filesystem::is_empty(file.path())) throw RunError(program + " left no trace to judge");
  return read_trace(file.path());
}

}  // namespace

GateRuns::GateRuns(const std::vector<std::string>& paths, const Demands& demands)
    : ranges_(demands.ranges()) {
  std::vector<NamedTrace> traces = open_traces(paths, Merge::simultaneous, most_ops_of_ranks);
  for (const NamedTrace& each : traces) {
    const NamedTrace& first = *std::ranges::find_if(
        traces, [&](const NamedTrace& other) { return other.trace.ops == each.trace.ops; });
    if (&first != &each && !each.trace.ops.empty())
      throw InputError(each.name + " is the same run as " + first.name +
                       ", and would count twice; give it once");
  }
  for (NamedTrace& each : traces) add(std::move(each.trace));
}

void GateRuns::add(Trace trace) {
  observations_.emplace_back(analyses_.emplace_back(std::move(trace), ranges_, Analysis::Detect::always));
}

Runner scenario_runner(ScenarioInput input, std::uint64_t seed, Device device, bool cupti) {
  return [input = std::move(input), seed, device = std::move(device), cupti](std::int64_t runs) mutable {
    if (runs > 0) {
      std::erase_if(input.overrides, [](const std::string& each) { return each.starts_with("seed="); });
      input.overrides.push_back(fmt::format("seed={}", (seed + runs) % INT64_MAX));
    }
    RunResult result = measure(input, load_scenario(input), device, cupti, ShowProgress::yes);
    if (result.failure && result.trace.trials.empty()) return NextRun{.failure = result.failure};
    return NextRun{std::move(result.trace), result.failure};
  };
}

Runner program_runner(std::vector<std::string> words, std::string program, std::filesystem::path beside) {
  return [words = std::move(words), program = std::move(program),
          beside = std::move(beside)](std::int64_t /*runs*/) {
    try {
      return NextRun{record_once(words, program, beside)};
    } catch (const std::runtime_error&) {
      return NextRun{.failure = std::current_exception()};
    }
  };
}

RepeatedJudgement judge_repeatedly(const Runner& runner, Nanos max_time, const Demands& demands,
                                   GateRuns& checked, RunSet baseline) {
  using Clock = std::chrono::steady_clock;
  RepeatedJudgement judged;
  const Clock::time_point start = Clock::now();
  const auto add_run = [&] {
    const std::int64_t runs = std::ssize(checked.runs());
    if (judged.failure || (runs > 0 && (Clock::now() - start) * (runs + 1) / runs > max_time)) return false;
    if (runs > 0) std::cerr << "Run " << runs + 1 << ", to be sure\n";
    NextRun next = runner(runs);
    judged.failure = next.failure;
    if (!next.trace && runs == 0) std::rethrow_exception(next.failure);
    if (!next.trace) return false;
    checked.add(std::move(*next.trace));
    return true;
  };
  run_until_decided(add_run, [&](double alpha_share) {
    judged.judgement = judge_runs(demands, checked.runs(), baseline, alpha_share);
    return judged.judgement.standing;
  });
  if (judged.judgement.standing.more_runs_can_help && !judged.failure)
    judged.judgement.why_open = "The time for further runs is up; a longer --max-time allows more.";
  return judged;
}

}  // namespace gpuwait
