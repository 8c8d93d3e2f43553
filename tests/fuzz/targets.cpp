#include "tests/fuzz/targets.hpp"

#include <array>
#include <sstream>

#include "analysis/analysis.hpp"
#include "collectors/import/open_trace.hpp"
#include "collectors/record/spool_folder.hpp"
#include "reports/csv/csv_files.hpp"
#include "reports/csv/figure_files.hpp"
#include "reports/explain/explanation.hpp"
#include "reports/gate/gate_report.hpp"
#include "reports/html/trace_page.hpp"
#include "reports/perfetto/events.hpp"
#include "reports/summary/summary_report.hpp"
#include "scenarios/budget_loader.hpp"
#include "scenarios/loader.hpp"
#include "scenarios/plan/plan.hpp"
#include "tests/support/gated_traces.hpp"
#include "text/error.hpp"
#include "trace/store/file.hpp"

namespace gpuwait::test {
namespace {

namespace fs = std::filesystem;

void judge(const Report& report, const Demands& demands, bool against_itself) {
  const std::array runs{Observation(*report.analysis)};
  const GateReport gate{.judgement = judge_runs(demands, runs, against_itself ? RunSet(runs) : RunSet()),
                        .traces = {report.path}};
  std::ostringstream out;
  print_sections(out, check_sections(gate, Details::all));
  write_gate_json(out, gate);
}

// What summary, explain, export and check do.
void use(Trace trace, Outputs outputs) {
  std::vector<std::string> ranges;
  if (!trace.ranges.empty()) ranges.push_back(trace.names[trace.ranges.front().name]);
  const std::array reports{Report("trace", std::move(trace), ranges)};
  std::ostringstream out;
  print_explanations(out, reports, {}, Format::table);
  std::size_t next = 0;
  const auto wanted = [&] { return outputs.test(next++); };
  for (const Format format : {Format::table, Format::json, Format::csv}) {
    if (wanted()) print_summaries(out, reports, format, false);
  }
  if (wanted()) print_explanations(out, reports, {}, Format::json);
  for (const auto write : {write_ops_csv, write_jobs_csv, write_blocks_csv, write_slices_csv, write_waits_csv,
                           write_streams_csv, write_tails_csv, write_causes_csv, write_highlights_csv,
                           write_shares_csv, write_perfetto, write_trace_page}) {
    if (wanted()) write(out, reports);
  }
  if (wanted()) judge(reports.front(), {}, true);
}

void use_scenario(const fs::path& file, Outputs /*outputs*/) {
  static const Device h100 =
      *read_trace(GPUWAIT_SOURCE "/tests/recordings/survey/G1.gpuwait").devices.begin();
  Scenario scenario = load_scenario(find_scenario(file));
  fit_to_device(scenario, h100);
  for (const Mix& mix : scenario.mixes) {
    std::ignore = std::tuple(passes_of(mix), cool_down_of(mix), timeout_of(mix), alone(mix, 0));
  }
}

void use_budget(const fs::path& file, Outputs /*outputs*/) {
  static const Report report("trace", gated_trace({.jobs = 8}));
  judge(report, {.budgets = load_budgets(file)}, false);
}

void use_spool(const fs::path& file, Outputs outputs) {
  const SpoolFolder folder(file, HostClock::starting_now(), {Time{}, Time::max()});
  fs::create_symlink(file, folder.path() / spool_prefix);
  // So that a seed made on one machine counts on another.
  if (const SpoolControl::Mapped control = SpoolControl::map(folder.path()))
    control->boot = std::hash<std::string>{}("boot");
  Trace trace = read_spool_folder(folder.path()).merge_all();
  if (trace.ops.empty()) throw InputError("the file was left out");
  use(std::move(trace), outputs);
}

void use_trace(const fs::path& file, Outputs outputs) { use(open_trace(file), outputs); }

template <void (*Use)(const fs::path&, Outputs)>
bool accepts(const fs::path& file, Outputs outputs) {
  try {
    Use(file, outputs);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::span<const FuzzTarget> fuzz_targets() {
  static constexpr auto targets = std::to_array<FuzzTarget>({
      {"scenario", accepts<use_scenario>, scenario_seeds, Mutation::numbers},
      {"budget", accepts<use_budget>, budget_seeds, Mutation::numbers},
      {"spool", accepts<use_spool>, spool_seeds},
      {"gpuwait", accepts<use_trace>, gpuwait_seeds, Mutation::rows},
      {"nsight", accepts<use_trace>, nsight_seeds, Mutation::rows},
      {"pytorch", accepts<use_trace>, pytorch_seeds, Mutation::numbers},
  });
  return targets;
}

}  // namespace gpuwait::test
