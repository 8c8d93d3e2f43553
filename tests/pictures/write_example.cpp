// Writes what the tests of this folder cannot get from a recording and the gpuwait program.
#include <deque>
#include <iostream>

#include "reports/survey/survey_report.hpp"
#include "tests/support/trace_builder.hpp"
#include "trace/store/file.hpp"

namespace gpuwait::test {
namespace {

// Two streams launch a kernel every 20 µs. Halfway through, "victim" waits 5 ms for the blocks of "hog".
Trace million_ops() {
  TraceBuilder builder;
  Nanos now{};
  for (int pair = 0; pair < 500'000; ++pair, now += 20us) {
    if (pair == 250'000) {
      builder.kernel("hog", on_stream("1"), shaped(20, 1024), launched(now), ran(now + 5us, now + 5020us))
          .kernel("victim", on_stream("2"), shaped(1, 1024), launched(now + 20us),
                  ran(now + 5021us, now + 5030us));
      now += 6ms;
      continue;
    }
    for (const char* stream : {"1", "2"})
      builder.kernel("small", on_stream(stream), shaped(1, 32), launched(now), ran(now + 5us, now + 15us));
  }
  return builder;
}

// "victim" is taken off the GPU 700 times, for 1 ms each.
Trace many_waits() {
  Trace trace = TraceBuilder{}.kernel("victim", on_stream("1"), launched(0us), ran(5us, 1405ms));
  const OpId victim{};
  for (int turn = 0; turn < 700; ++turn)
    trace.gaps.push_back({victim, {Time((2 * turn + 1) * 1ms), Time((2 * turn + 2) * 1ms)}});
  trace.ops[victim].executing = trace.ops[victim].ran.length() - 700ms;
  return trace;
}

void write_survey(const std::string& folder, std::span<const std::string> paths) {
  std::vector<Report> reports;
  for (const std::string& path : paths) reports.emplace_back(path, read_trace(path));
  write_survey_files(reports, folder);
}

}  // namespace
}  // namespace gpuwait::test

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 2 && arguments[0] == "million") {
    gpuwait::TraceOutput(arguments[1]).write(gpuwait::test::million_ops());
  } else if (arguments.size() == 2 && arguments[0] == "waits") {
    gpuwait::TraceOutput(arguments[1]).write(gpuwait::test::many_waits());
  } else if (arguments.size() > 2 && arguments[0] == "survey") {
    gpuwait::test::write_survey(arguments[1], std::span(arguments).subspan(2));
  } else {
    throw std::invalid_argument("usage: write_example million FILE | waits FILE | survey FOLDER TRACE...");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
