#include <fmt/core.h>

#include <future>
#include <iostream>
#include <thread>

#include "cli/commands.hpp"
#include "cli/option_values.hpp"
#include "cli/output_name.hpp"
#include "collectors/record/spool_folder.hpp"
#include "os/foreground.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/explanation.hpp"
#include "reports/warnings.hpp"
#include "text/printable.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

void say(const std::string& text) { std::cerr << paragraph("gpuwait: " + text, 2); }

Interval window_of(const RecordArguments& arguments) {
  const Time from(arguments.delay ? time_option("--delay", *arguments.delay) : 0s);
  if (!arguments.duration) return {from, Time::max()};
  const Nanos duration = time_option("--duration", *arguments.duration);
  if (duration == 0s)
    throw InputError("--duration 0 would record nothing; leave it out to record until the end");
  return {from, from + duration};
}

void refuse_another_profiler() {
  const char* injected = std::getenv("CUDA_INJECTION64_PATH");
  if (injected == nullptr || *injected == '\0' || std::getenv(spool_variable) != nullptr) return;
  throw InputError(
      fmt::format("another profiler is injected already (CUDA_INJECTION64_PATH={}), and a program can have "
                  "only one; run without it",
                  injected));
}

void say_why_empty(const Recording& recording, const RecordArguments& arguments) {
  if (recording.processes.empty() && !recording.losses.provenance.partial) {
    say(fmt::format(
        "{} {} CUDA, so no trace was written. gpuwait cannot see a process that runs under another profiler "
        "such as Nsight, as another user, without its environment, or after the command has ended.",
        arguments.command.front(), arguments.duration ? "has not used" : "never used"));
    return;
  }
  say(fmt::format(
      "no GPU work was recorded{}, so no trace was written.",
      arguments.delay || arguments.duration ? " in the time that --delay and --duration chose" : ""));
}

// Explains the trace while it is being written, since the two take about as long.
void write(Trace recorded, const std::string& path) {
  recorded.provenance.versions["gpuwait"] = GPUWAIT_VERSION;
  const Report report(path, std::move(recorded));
  const Trace& trace = report.trace();
  const bool has_ops = !trace.ops.empty();
  std::future<void> written = std::async(std::launch::async, [&] {
    if (!has_ops) return;
    TraceOutput(path).write(trace);
    say(fmt::format("wrote {} of {} to {}", counted(std::ssize(trace.ops), "op"),
                    counted(std::ssize(trace.processes), "process"), path));
  });
  std::vector<std::string> lines = warnings_of(report);
  if (has_ops) lines.push_back(Explanation({.report = &report}, {}).headline());
  written.get();
  for (const std::string& line : lines) say(line);
}

void save(SpoolFolder& spool, const std::string& pattern, const RecordArguments& arguments, bool started) {
  if (!is_spool_folder(spool.path()))
    throw RunError(spool.path().string() + " was removed while it held the records, so no trace was written");
  spool.stop();
  Recording recording = read_spool_folder(spool.path());
  std::map<std::string, std::vector<Trace>> files;
  bool any_ops = false;
  for (RecordedProcess& process : recording.processes) {
    any_ops = any_ops || !process.trace.ops.empty();
    files[expand_output_name(pattern, process.head)].push_back(std::move(process.trace));
  }
  if (files.empty()) files[""];
  for (auto& [path, traces] : files) write(recording.merge(std::move(traces)), path);
  if (any_ops) return;
  if (started || !recording.processes.empty()) say_why_empty(recording, arguments);
  if (fs::exists(pattern)) say(pattern + " is from an earlier run, and is unchanged");
}

}  // namespace

void record_command(const RecordArguments& arguments) {
  const Interval window = window_of(arguments);
  const SpoolHead self = SpoolHead::here();
  const std::string pattern =
      arguments.output.value_or(new_output_name(fs::path(arguments.command.front()).filename().string() +
                                                    (self.rank.empty() ? "" : "-rank" + self.rank),
                                                ".gpuwait"));
  const std::string path = expand_output_name(pattern, self);
  const TraceOutput checked(path);
  refuse_another_profiler();
  if (!self.rank.empty() && pattern.find('%') == std::string::npos &&
      fs::path(path).filename().string().find(self.rank) == std::string::npos) {
    say(fmt::format("this is rank {}, and other ranks that write {} will replace it; put %r in the name",
                    self.rank, path));
  }
  const fs::path library = injection_library();

  // Beside the output, because a temporary folder is often in memory.
  const HostClock clock = HostClock::starting_now();
  std::optional<SpoolFolder> spool(std::in_place, fs::path(path).replace_filename("gpuwait-spool-"), clock,
                                   window, arguments.light ? Detail::light : Detail::full);
  Foreground program(arguments.command, spool.value().environment(library));
  while (!program.wait(50ms) && clock.now() < window.end) {
  }

  const bool started = !program.failed_to_start();
  // The program may still run, and must not miss a signal or be harmed by a failure of ours.
  std::jthread saver([&] {
    try {
      save(*spool, pattern, arguments, started);
    } catch (const std::exception& error) {
      say(error.what());
      if (is_spool_folder(spool->path())) {
        spool->keep();
        say(fmt::format("the records are kept in {}, which opens as a trace", spool->path().string()));
      }
    }
    spool.reset();
  });
  while (!program.wait(1s)) {
  }
  saver.join();
  program.end_alike();
}

}  // namespace gpuwait
