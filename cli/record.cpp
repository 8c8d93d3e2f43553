#include <fmt/core.h>

#include <future>
#include <iostream>

#include "cli/commands.hpp"
#include "collectors/record/recorder.hpp"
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

void say(const std::string& text) { std::cerr << paragraph("gpuwait: " + text, 2); }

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
  const Report report(path, std::move(recorded));
  const Trace& trace = report.trace();
  const bool has_ops = !trace.ops.empty();
  std::future<void> written = std::async(std::launch::async, [&] {
    if (!has_ops) return;
    TraceOutput(path).write(trace);
    say(fmt::format("wrote {} of {} to {}", counted(std::ssize(trace.ops), "op"),
                    counted(std::ssize(trace.processes), "process"), path));
  });
  const std::vector<const PathProfile*> profiles = profiles_of(report);
  std::vector<Section> answer;
  if (!profiles.empty()) answer = answer_sections(report, profiles, default_top, screen_lines - 2);
  written.get();
  // Its warnings are gpuwait's own messages, among the program's.
  if (!answer.empty()) answer.pop_back();
  for (const std::string& line : warnings_of(report)) say(line);
  print_sections(std::cerr, answer);
}

}  // namespace

void record_command(const RecordArguments& arguments) {
  const auto save = [&](Trace trace, const std::string& path) {
    trace.provenance.versions["gpuwait"] = GPUWAIT_VERSION;
    if (arguments.quiet && !trace.ops.empty()) {
      TraceOutput(path).write(trace);
    } else {
      write_and_explain(std::move(trace), path);
    }
  };
  record_program({.command = arguments.command,
                  .output = arguments.output,
                  .window = window_of(arguments),
                  .detail = arguments.light ? Detail::light : Detail::full,
                  .with_stacks = !arguments.no_stacks,
                  .save = save,
                  .say = say});
}

}  // namespace gpuwait
