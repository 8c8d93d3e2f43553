#include <fmt/format.h>

#include <future>
#include <iostream>

#include "cli/commands.hpp"
#include "collectors/record/recorder.hpp"
#include "os/progress_line.hpp"
#include "os/standard_streams.hpp"
#include "reports/answer/answer.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/explanation.hpp"
#include "reports/warnings.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

void write_with_progress(const Trace& trace, const std::string& path) {
  const ProgressLine progress(
      fmt::format("writing {} to {}", counted(std::ssize(trace.ops), "op"), output_name(path)),
      ProgressLine::InLogs::shown);
  TraceOutput(path).write(trace);
}

Interval window_of(const RecordArguments& arguments) {
  const Time from(arguments.delay ? time_option("--delay", *arguments.delay) : 0s);
  if (!arguments.duration) return {from, Time::max()};
  const Nanos duration = time_option("--duration", *arguments.duration);
  if (duration == 0s)
    throw InputError("--duration 0 would record nothing; leave it out to record until the end");
  return {from, from + duration};
}

// Explains the trace while it is being written, since the two take about as long.
void write_and_explain(Trace recorded, const std::string& path) {
  const Report report(output_name(path), std::move(recorded));
  const Trace& trace = report.trace();
  const bool has_ops = !trace.ops.empty();
  std::future<void> written = std::async(std::launch::async, [&] {
    if (!has_ops) return;
    write_with_progress(trace, path);
    say(fmt::format("wrote {} of {} to {}", counted(std::ssize(trace.ops), "op"),
                    counted(std::ssize(trace.processes), "process"), output_name(path)));
  });
  const std::vector<const PathProfile*> profiles = profiles_of(report);
  JobsAnswer answer;
  if (!profiles.empty()) answer = answer_for(report, profiles, default_top, screen_lines - 2);
  written.get();
  // Its warnings are gpuwait's own messages, among the program's.
  answer.warnings = {};
  for (const std::string& line : warnings_of(report)) say(line);
  print_sections(std::cerr, answer.sections());
}

}  // namespace

void record_command(const RecordArguments& arguments) {
  const auto save = [&](Trace trace, const std::string& path) {
    trace.provenance.versions["gpuwait"] = GPUWAIT_VERSION;
    if (arguments.quiet && !trace.ops.empty()) {
      write_with_progress(trace, path);
    } else {
      write_and_explain(std::move(trace), path);
    }
  };
  record_program({.command = arguments.command,
                  .output = arguments.output,
                  .window = window_of(arguments),
                  .detail = arguments.light ? Detail::light : Detail::full,
                  .with_stacks = !arguments.no_stacks,
                  .most_bytes = size_option("--max-spool", arguments.max_spool),
                  .save = save,
                  .say = say});
}

}  // namespace gpuwait
