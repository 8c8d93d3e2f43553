#include <CLI/CLI.hpp>

#include <iostream>

#include "cli/commands.hpp"
#include "cli/completion.hpp"
#include "os/interruption.hpp"
#include "os/standard_streams.hpp"
#include "scenarios/check/measure.hpp"
#include "scenarios/run/mps.hpp"
#include "scenarios/worker/serve.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"
#include "text/spelling.hpp"

namespace gpuwait {
namespace {

constexpr int check_failed = 1;
constexpr int bad_input = 2;
constexpr int check_undecided = 3;
constexpr int run_broke = 4;

// A command line names one command, so commands that have the same option store it in the same member.
struct Arguments : RunArguments {
  TraceArguments traces;
  RecordArguments record;
  WatchArguments watch;
  ExplainArguments explain;
  WhatIfArguments whatif;
  std::string csv_folder;
  ExportArguments outputs;
  GateArguments gate;
  Outcome verdict = Outcome::pass;
};

void add_format(CLI::App& command, Arguments& given) {
  const auto store = [&given](const std::string& word) {
    given.format = word == "json" ? Format::json : Format::table;
    if (word == "csv") given.format = Format::csv;
  };
  command.add_option_function<std::string>("--format", store, "How to print the results (default: table)")
      ->transform(CLI::IsMember({"table", "json", "csv"}, CLI::ignore_case));
}

// For an output that cannot go to standard output. `why` completes "it is".
std::function<std::string(const std::string&)> not_a_stream(const std::string& why = "a folder") {
  return [why](const std::string& path) {
    return is_standard_stream(path) ? "it is " + why + ", so it cannot be - (standard output); name one" : "";
  };
}

void add_device(CLI::App& command, Arguments& given) {
  command.add_option("--device", given.device, "CUDA's number for the GPU (default: 0)");
}

void add_all(CLI::App& command, Arguments& given) {
  command.add_flag("--all", given.all_metrics, "Put every metric and statistic in the tables");
}

void add_run_options(CLI::App& run, Arguments& given) {
  run.add_option(
         "--set", given.overrides,
         "KEY=VALUE[,VALUE...]: a parameter, or case, duration, rounds, warmup, round_gap, timeout, seed")
      ->allow_extra_args(false);
  run.add_option_function<std::string>(
         "--collector", [&given](const std::string& word) { given.cupti = word == "cupti"; },
         "cupti (default): CUPTI and the probes; probes: no CUPTI at all")
      ->transform(CLI::IsMember({"cupti", "probes"}, CLI::ignore_case));
}

void add_repeatable(CLI::App& command, const std::string& flag, std::vector<std::string>& values,
                    const std::string& help) {
  command.add_option(flag, values, help + "; may be repeated")->allow_extra_args(false);
}

constexpr const char* range_help = "Take each range of this name as a job (default: gpuwait finds the jobs)";
constexpr const char* no_stacks_help = "Keep the program's paths and function names out of the trace";

void add_traces(CLI::App& command, Arguments& given) {
  command
      .add_option("TRACE", given.traces.paths,
                  ".gpuwait, Nsight Systems or PyTorch profiler files; a folder, zip or tar of them; or -")
      ->required();
  add_repeatable(command, "--range", given.traces.ranges, range_help);
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help,
                      const std::string& example) {
  return *app.add_subcommand(name, help)->footer("Example:\n  gpuwait " + example);
}

void add_scenario_commands(CLI::App& app, Arguments& given) {
  CLI::App& list = add_command(app, "list", "List the built-in scenarios and their questions", "list");
  add_format(list, given);
  list.callback([&] { list_command(given.format); });

  CLI::App& show = add_command(app, "show", "Print a scenario's TOML", "show priority-latency > mine.toml");
  show.add_option("NAME", given.scenario, "A built-in scenario")->required();
  show.callback([&] { show_command(given.scenario); });

  CLI::App& run = add_command(app, "run", "Run a scenario on the GPU, save its trace and print the summary",
                              "run priority-latency --set block_time=50us,2ms -o mine.gpuwait");
  run.add_option("SCENARIO", given.scenario,
                 "A built-in scenario's name, a TOML file, or - for standard input")
      ->required();
  run.add_option("-o,--output", given.output, "The trace file to write, or - (default: a new name)");
  add_run_options(run, given);
  run.add_flag("--dry-run", given.dry_run, "Check the scenario and print its plan; needs no GPU");
  add_all(run, given);
  add_device(run, given);
  add_format(run, given);
  run.callback([&] { (given.dry_run ? dry_run_command : run_command)(given); });
}

void add_recording_options(CLI::App& command, RecordArguments& given) {
  command.add_option("--delay", given.delay, "Start recording after this time, such as 30s");
  command.add_option("--duration", given.duration, "Record for this long; the program goes on");
  command.add_flag("--light", given.light,
                   "Do not sample threads, and only infer what syncs and events waited for");
  command.add_flag("--no-stacks", given.no_stacks, no_stacks_help);
}

void require_program(const CLI::App& command, const std::vector<std::string>& words) {
  if (!words.empty() && command.remaining_size() == 0) return;
  const std::string extra =
      command.remaining_size() > 0
          ? command.remaining().front() + " is not an option of " + command.get_name() + ". "
          : "";
  throw CLI::ValidationError(extra + "Put the program after --, as in `gpuwait " + command.get_name() +
                             " -- python serve.py`.");
}

void add_record_command(CLI::App& app, RecordArguments& given) {
  CLI::App& record = add_command(app, "record", "Record the CUDA program that follows --, and its children",
                                 "record -o serve.gpuwait -- python serve.py");
  record.add_option("-o,--output", given.output,
                    "The trace file, or -; %h, %p and %r are host, pid and rank (default: a new name)");
  add_recording_options(record, given);
  record.add_option("--max-spool", given.max_spool,
                    "End the recording when its records take this much disk (default: 8GiB)");
  record.add_flag("-q,--quiet", given.quiet, "Only write the trace, and do not explain it");
  record.allow_extras();
  record.callback([&] {
    require_program(record, given.command);
    record_command(given);
  });
}

void add_watch_command(CLI::App& app, WatchArguments& given) {
  CLI::App& watch =
      add_command(app, "watch", "Leave a recorder on the program that follows --, and keep only what is slow",
                  "watch -o slow --range request --over 50ms -- python serve.py");
  watch.add_option("-o,--output", given.folder, "The folder for the saved traces (default: gpuwait-watch)")
      ->check(not_a_stream());
  add_repeatable(watch, "--range", given.ranges, range_help);
  watch.add_option("--over", given.over,
                   "Save when a job takes longer (default: far longer than the recent ones)");
  watch.add_option("--keep", given.keep, "How much of the past a save holds (default: 10s)");
  watch.add_option("--hang", given.hang,
                   "Save when a job's range or a GPU op has not ended after this time (default: 30s)");
  watch.add_option("--every", given.every,
                   "After the first five, save once in this time at most (default: 1min)");
  watch.add_option("--max-size", given.max_size,
                   "Of all saves in the folder; the worst are kept (default: 1GiB)");
  watch
      .add_option("--metrics", given.metrics,
                  "Keep this Prometheus text file up to date; it takes %h, %p and %r")
      ->check(not_a_stream("a file that is rewritten"));
  watch.add_flag("--no-stacks", given.no_stacks, no_stacks_help);
  watch.add_flag("--graph-nodes", given.graph_nodes,
                 "Trace each node of a CUDA graph, as record does, for about 1 µs a node");
  watch.add_flag("--save", given.save,
                 "Run no program: have the watchers of the folder save what they hold now");
  watch.allow_extras();
  watch.callback([&] {
    if (given.save && (!given.command.empty() || watch.remaining_size() > 0))
      throw CLI::ValidationError("--save takes only the folder, as in `gpuwait watch --save -o slow`.");
    if (!given.save) require_program(watch, given.command);
    watch_command(given);
  });
}

void add_trace_commands(CLI::App& app, Arguments& given) {
  CLI::App& summary =
      add_command(app, "summary", "Print the latency, serialization and time slicing of traces",
                  "summary mine.gpuwait --format json");
  add_traces(summary, given);
  add_all(summary, given);
  add_format(summary, given);
  summary.callback([&] { summary_command(given.traces, given.format, given.all_metrics); });

  CLI::App& explain =
      add_command(app, "explain", "Say where a step's or request's time went, and what is worth fixing",
                  "explain mine.gpuwait --kernel 'gemm|softmax'");
  add_traces(explain, given);
  explain.add_option("--kernel", given.explain.kernel, "Only ops whose name holds this regular expression");
  explain.add_option("--task", given.explain.task, "Only a scenario's task, or task.step");
  explain
      .add_option("--top", given.explain.top,
                  "How many bottlenecks, findings and single waits to show (default: 5)")
      ->check(CLI::Range(1, 1'000'000));
  explain.add_flag("--all", given.explain.all, "Also show why single ops waited, in tables by cause");
  add_format(explain, given);
  explain.callback([&] { explain_command(given.traces, given.explain, given.format); });

  CLI::App& whatif =
      add_command(app, "whatif", "Predict what priority, MPS, a graph or another change would do",
                  "whatif serve.gpuwait --change priority=request:high");
  add_traces(whatif, given);
  add_repeatable(whatif, "--change", given.whatif.changes,
                 "without=REASON, graph, pinned[=25GB/s], speed=REGEX:2, priority=NAME:high, split=REGEX:4, "
                 "sms=NAME:16, mps or alone=NAME (default: each that fits a bottleneck)");
  whatif.add_option("--survey", given.whatif.survey,
                    "The folder that survey wrote for this GPU, for what the trace does not show");
  add_format(whatif, given);
  whatif.callback([&] { whatif_command(given.traces, given.whatif, given.format); });

  CLI::App& exporter =
      add_command(app, "export", "Write traces as CSV files, for Perfetto, as a web page, or as a scenario",
                  "export mine.gpuwait --csv out --html mine.html");
  add_traces(exporter, given);
  exporter.add_option("--csv", given.outputs.csv, "The folder for the CSV files")->check(not_a_stream());
  exporter.add_option("--perfetto", given.outputs.perfetto,
                      "The JSON file for the Perfetto UI, or - for standard output");
  exporter.add_option("--html", given.outputs.html, "The page: one file that works offline");
  exporter.add_option("--scenario", given.outputs.scenario,
                      "The TOML file for a scenario that stands in for the trace's contention");
  exporter.callback([&] { export_command(given.traces, given.outputs); });

  CLI::App& plot = add_command(app, "plot", "Draw figures from the CSV files", "plot out -o figures");
  plot.add_option("CSV_DIR", given.csv_folder, "A folder that export --csv wrote")->required();
  plot.add_option("-o,--output", given.output, "The folder for the figures (default: CSV_DIR)")
      ->check(not_a_stream());
  plot.callback([&] { plot_command(given.csv_folder, given.output); });
}

void add_comparison_options(CLI::App& command, GateArguments& given) {
  add_repeatable(command, "--task", given.tasks, "Compare only this task, or task.step");
  add_repeatable(command, "--kernel", given.kernels,
                 "Compare only the ops whose name holds this regular expression, together");
  add_repeatable(command, "--range", given.ranges, "Compare only the NVTX ranges of this name, as jobs");
  command
      .add_option("--tolerance", given.tolerance,
                  "A percentage, a time, or both; the greater counts (default: 10%,5us)")
      ->allow_extra_args(false)
      ->delimiter(',');
  command.add_flag("--all", given.all, "List a program's kernels too, whether or not they changed");
  command.add_option("--markdown", given.markdown, "Also write the results to this file, as Markdown");
  command.add_option("--format", given.format, "How to print the results (default: table)")
      ->transform(CLI::IsMember({"table", "json", "csv", "markdown"}, CLI::ignore_case));
}

void add_gate_commands(CLI::App& app, Arguments& given) {
  GateArguments& gate = given.gate;
  CLI::App& check =
      add_command(app, "check", "Hold latency to budgets or a baseline: exit 0 pass, 1 fail, 3 undecided",
                  "check --baseline main.gpuwait --junit gpuwait.xml -- python train.py");
  check.add_option("SCENARIO_OR_TRACE", gate.subjects,
                   "A built-in scenario or a .toml file to run, or traces; or a program to record, after --");
  add_repeatable(check, "--budget", gate.budgets, "A file of [[expect]] tables");
  add_repeatable(check, "--baseline", gate.baselines,
                 "A trace to compare with, or a folder, zip or tar of them");
  check.add_option("--junit", gate.junit, "Also write the results to this file, as JUnit XML");
  add_comparison_options(check, gate);
  check.add_option("--max-time", gate.max_time,
                   "Start no further run that would end after this (default: 30s, or for a program 5min)");
  check.add_option("-o,--output", given.output,
                   "The file for the worst run's trace (default: a new name, unless all passes)");
  add_recording_options(check, gate.record);
  add_run_options(check, given);
  add_device(check, given);
  check.callback([&] { given.verdict = check_command(given, gate); });

  CLI::App& compare = add_command(app, "compare", "Show two traces side by side, and the change by reason",
                                  "compare main.gpuwait mine.gpuwait --html change.html");
  compare
      .add_option_function<std::string>(
          "OLD", [&](const std::string& path) { gate.baselines = {path}; },
          "The earlier trace, or a folder, zip or tar with its ranks' files")
      ->required();
  compare
      .add_option_function<std::string>(
          "NEW", [&](const std::string& path) { gate.subjects = {path}; }, "The later trace")
      ->required();
  compare.add_option("--html", gate.html, "Also write the results to this file, as a web page");
  add_comparison_options(compare, gate);
  compare.callback([&] { compare_command(gate); });
}

void add_machine_commands(CLI::App& app, Arguments& given) {
  CLI::App& survey =
      add_command(app, "survey", "Measure this GPU's scheduling data sheet", "survey -o sheet");
  survey
      .add_option("-o,--output", given.output,
                  "The folder for the data sheet and the traces (default: a new name)")
      ->check(not_a_stream());
  add_device(survey, given);
  add_format(survey, given);
  survey.callback([&] { survey_command(given.output, given.device, given.format); });

  CLI::App& doctor = add_command(app, "doctor", "Check the GPU, driver, CUPTI, MPS and timer", "doctor");
  add_device(doctor, given);
  add_format(doctor, given);
  doctor.callback([&] { doctor_command(given.device, given.format); });
}

void require_command(CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (word.starts_with('-') || std::ranges::find(names, word) != names.end()) return;
  throw InputError('"' + word + "\" is not a command; " + suggest(word, names) + "\nSee `gpuwait --help`.");
}

int parse_and_run(int argc, char** argv) {
  tidy_up_on_signals();
  CLI::App app("Tells why GPU work waited.", "gpuwait");
  app.set_version_flag("--version", "gpuwait " GPUWAIT_VERSION);
  app.require_subcommand(0, 1);
  Arguments given;
  add_scenario_commands(app, given);
  add_record_command(app, given.record);
  add_watch_command(app, given.watch);
  add_trace_commands(app, given);
  add_gate_commands(app, given);
  add_machine_commands(app, given);
  char** const end = argv + argc;
  if (argc > 1 && argv[1] == std::string_view(completion_argument)) {
    print_completions(std::cout, app, {argv + 2, end});
    return 0;
  }
  if (argc > 1) require_command(app, argv[1]);
  // The parser would read a word such as [a,b] as a list, so it is not shown the recorded program's words.
  const std::map<std::string_view, std::vector<std::string>*> programs{{"check", &given.gate.record.command},
                                                                       {"record", &given.record.command},
                                                                       {"watch", &given.watch.command}};
  const auto program = programs.find(argc > 1 ? argv[1] : "");
  char** const own_end = program == programs.end() ? end : std::find(argv, end, std::string_view("--"));
  if (own_end != end) program->second->assign(own_end + 1, end);
  try {
    app.parse(static_cast<int>(own_end - argv), argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> commands = app.get_subcommands();
    const std::string command = commands.empty() ? "" : commands.front()->get_name() + ' ';
    throw InputError(std::string(error.what()) + "\nSee `gpuwait " + command + "--help`.");
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return bad_input;
  }
  if (!std::cout.flush()) throw RunError("the results could not be written to standard output");
  return given.verdict == Outcome::pass ? 0 : given.verdict == Outcome::fail ? check_failed : check_undecided;
}

int fail(const std::exception& error, int status) {
  std::cout.flush();
  std::cerr << printable_lines(error.what()) << '\n';
  return status;
}

}  // namespace
}  // namespace gpuwait

int main(int argc, char** argv) {
  using namespace gpuwait;
  try {
    const std::string_view first = argc == 2 ? argv[1] : "";
    if (first == worker_argument) serve(*make_cuda_backend());
    if (first != keeper_argument) return parse_and_run(argc, argv);
    keep_mps_daemon();
    return 0;
  } catch (const Interrupted& interruption) {
    return fail(interruption, 128 + interruption.signal());
  } catch (const InputError& error) {
    return fail(error, bad_input);
  } catch (const std::exception& error) {
    return fail(error, run_broke);
  }
}
