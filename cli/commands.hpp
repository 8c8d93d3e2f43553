#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/metrics/verdict.hpp"
#include "os/time.hpp"
#include "reports/format.hpp"
#include "reports/report.hpp"
#include "scenarios/loader.hpp"

// Each command prints its result to standard output, and throws what main() turns into an exit code.
namespace gpuwait {

struct RunArguments {
  std::string scenario;
  std::optional<std::string> output;
  std::vector<std::string> overrides;
  bool cupti = true;
  bool dry_run = false;
  bool all_metrics = false;
  int device = 0;
  Format format = Format::table;

  [[nodiscard]] ScenarioInput input() const {
    ScenarioInput found = find_scenario(scenario);
    found.overrides = overrides;
    return found;
  }
};

struct RecordArguments {
  std::vector<std::string> command;
  std::optional<std::string> output;
  std::optional<std::string> delay;
  std::optional<std::string> duration;
  std::string max_spool = "8GiB";
  bool light = false;
  bool no_stacks = false;
  bool quiet = false;
};

struct WatchArguments {
  std::vector<std::string> command;
  std::string folder = "gpuwait-watch";
  std::vector<std::string> ranges;
  std::optional<std::string> over;
  std::optional<std::string> metrics;
  std::string keep = "10s";
  std::string hang = "30s";
  std::string every = "1min";
  std::string max_size = "1GiB";
  bool no_stacks = false;
  bool graph_nodes = false;
  bool save = false;  // asks those that run in the folder for a save
};

struct TraceArguments {
  std::vector<std::string> paths;
  std::vector<std::string> ranges;  // that stand for jobs
};

struct ExportArguments {
  std::optional<std::string> csv;
  std::optional<std::string> perfetto;
  std::optional<std::string> html;
  std::optional<std::string> scenario;
};

struct WhatIfArguments {
  std::vector<std::string> changes;
  std::optional<std::string> survey;
};

struct ExplainArguments {
  std::optional<std::string> kernel;
  std::optional<std::string> task;
  std::size_t top = 5;
  bool all = false;
};

// Of check and compare.
struct GateArguments {
  std::vector<std::string> subjects;  // one scenario, or traces
  RecordArguments record;             // or the words after --, and how to record them
  std::vector<std::string> baselines;
  std::vector<std::string> budgets;
  std::vector<std::string> tasks;
  std::vector<std::string> kernels;
  std::vector<std::string> ranges;
  std::vector<std::string> tolerance;
  std::optional<std::string> max_time;
  std::optional<std::string> junit;
  std::optional<std::string> markdown;
  std::optional<std::string> html;
  std::string format = "table";
  bool all = false;
};

void list_command(Format format);
void show_command(const std::string& name);
void run_command(const RunArguments& arguments);
void dry_run_command(const RunArguments& arguments);
// Ends the process as the recorded program ended.
[[noreturn]] void record_command(const RecordArguments& arguments);
// Likewise, unless it only asks for a save.
void watch_command(const WatchArguments& arguments);
void summary_command(const TraceArguments& traces, Format format, bool all_metrics);
void explain_command(const TraceArguments& traces, const ExplainArguments& arguments, Format format);
void whatif_command(const TraceArguments& traces, const WhatIfArguments& arguments, Format format);
Outcome check_command(const RunArguments& run, GateArguments arguments);
void compare_command(const GateArguments& arguments);
void export_command(const TraceArguments& traces, const ExportArguments& outputs);
// Becomes the plot script.
[[noreturn]] void plot_command(const std::string& csv_folder, const std::optional<std::string>& output);
void survey_command(const std::optional<std::string>& output, int device, Format format);
void doctor_command(int device, Format format);

// What several commands share.

// To standard error, for output that has no place for them.
void print_warnings(std::span<const Report> reports);

// One of gpuwait's own messages, among those of a program that it runs.
void say(const std::string& text);

// Both throw an InputError that names the flag.
Nanos time_option(const std::string& flag, const std::string& text);
std::int64_t size_option(const std::string& flag, const std::string& text);

}  // namespace gpuwait
