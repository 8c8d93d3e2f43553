#include <fmt/core.h>

#include <future>
#include <iostream>

#include "cli/commands.hpp"
#include "collectors/record/recorder.hpp"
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

}  // namespace

void record_command(const RecordArguments& arguments) {
  record_program({.command = arguments.command,
                  .output = arguments.output,
                  .window = window_of(arguments),
                  .detail = arguments.light ? Detail::light : Detail::full,
                  .save = write_and_explain,
                  .say = say});
}

}  // namespace gpuwait
