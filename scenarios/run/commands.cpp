#include "scenarios/run/commands.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "analysis/jobs/range_jobs.hpp"
#include "os/descriptor.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr Nanos start_timeout = 5min;

ChildProcess start(const CommandSpec& spec, std::map<std::string, std::string> environment,
                   const SpoolFolder& spool) {
  environment.merge(spool.environment(injection_library()));
  environment.insert(spec.environment.begin(), spec.environment.end());
  // Outside the terminal's foreground group, a read from it would stop the program.
  const Descriptor nothing(check_system(open("/dev/null", O_RDONLY | O_CLOEXEC), "starting a command"));
  return ChildProcess({.program = locate(spec),
                       .arguments = {spec.words.begin() + 1, spec.words.end()},
                       .environment = std::move(environment),
                       .descriptors = {{STDIN_FILENO, nothing.get()}},
                       .signal_if_orphaned = SIGKILL});
}

}  // namespace

std::filesystem::path locate(const CommandSpec& spec) {
  const std::string& name = spec.words.front();
  const bool is_path = name.find('/') != std::string::npos;
  if (is_path && access(name.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(name)) return name;
  if (const auto found = is_path ? std::nullopt : find_program(name)) return *found;
  throw InputError(
      fmt::format("{}: command: \"{}\" is not a program {}", spec.place, name,
                  is_path ? "that can be run, counting from the current folder" : "on the PATH"));
}

RunningCommands::Running::Running(const CommandSpec& command,
                                  const std::map<std::string, std::string>& environment, HostClock clock)
    : spec(&command),
      spool(std::filesystem::temp_directory_path() / "gpuwait-spool-", clock, {Time{}, Time::max()}),
      process(start(command, environment, spool)) {}

RunningCommands::Running::~Running() {
  kill(-process.pid(), SIGTERM);
  process.wait(500ms);
  kill(-process.pid(), SIGKILL);
}

bool RunningCommands::Running::has_worked() const {
  if (!spool.has_ops()) return false;
  return spec->range.empty() ||
         !ranges_named(read_spool_folder(spool.path()).merge_all(), spec->range).empty();
}

RunningCommands::RunningCommands(const std::vector<CommandSpec>& specs,
                                 const std::map<std::string, std::string>& environment, HostClock clock,
                                 std::function<void()> meanwhile)
    : clock_(clock), meanwhile_(std::move(meanwhile)) {
  for (const CommandSpec& spec : specs) running_.emplace_back(spec, environment, clock);
}

void RunningCommands::check() {
  for (Running& each : running_) {
    if (!each.process.wait(0s)) continue;
    throw RunError(
        fmt::format("{}: its command {} before the point was over; it must run until gpuwait stops it",
                    each.spec->place, each.process.fate()));
  }
}

void RunningCommands::wait(Nanos length) {
  for (const Time end = clock_.now() + length; clock_.now() < end; std::this_thread::sleep_for(10ms)) {
    meanwhile_();
    check();
  }
}

void RunningCommands::wait_until_ready() {
  const Time deadline = clock_.now() + start_timeout;
  Nanos settle{};
  for (const Running& each : running_) {
    const std::string& range = each.spec->range;
    for (; !each.has_worked(); wait(200ms)) {
      if (clock_.now() < deadline) continue;
      throw RunError(
          fmt::format("{}: its command {} in {}", each.spec->place,
                      each.spool.has_ops() ? "closed no NVTX range \"" + range + '"' : "did no GPU work",
                      format_time(start_timeout)));
    }
    settle = std::max(settle, each.spec->settle);
  }
  wait(settle);
}

std::vector<Trace> RunningCommands::finish() {
  // Work that was launched in the measured time, and the ranges around it, get a moment to end.
  if (!running_.empty()) wait(200ms);
  std::vector<Trace> traces;
  for (Running& each : running_) {
    each.spool.stop();
    meanwhile_();
    traces.push_back(read_spool_folder(each.spool.path()).merge_all());
  }
  running_.clear();
  return traces;
}

}  // namespace gpuwait
