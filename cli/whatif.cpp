#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "analysis/jobs/range_jobs.hpp"
#include "cli/change_option.hpp"
#include "cli/commands.hpp"
#include "collectors/import/open_trace.hpp"
#include "reports/survey/survey_file.hpp"
#include "reports/whatif/whatif_report.hpp"
#include "text/error.hpp"

namespace gpuwait {
namespace {

// Without --range, a range that a change names is reported beside the jobs that gpuwait finds.
Report report_for(NamedTrace named, std::vector<std::string> ranges, std::span<const Change> changes) {
  const bool detects = ranges.empty();
  for (const Change& change : changes) {
    if (detects && change.takes_name() && !ranges_named(named.trace, change.subject).empty())
      ranges.push_back(change.subject);
  }
  return {named.name, std::move(named.trace), ranges,
          detects ? Analysis::Detect::always : Analysis::Detect::without_ranges};
}

void require_same_gpu(const SavedSurvey& survey, const NamedTrace& named) {
  for (const Device& device : named.trace.devices) {
    if (!device.name.empty() && device.name != survey.gpu)
      throw InputError(fmt::format("--survey: it is of {}, and {} was recorded on {}", survey.gpu, named.name,
                                   device.name));
  }
}

}  // namespace

void whatif_command(const TraceArguments& traces, const WhatIfArguments& arguments, Format format) {
  std::vector<Change> changes;
  std::ranges::transform(arguments.changes, std::back_inserter(changes), change_option);
  const SavedSurvey survey = arguments.survey ? read_survey(*arguments.survey) : SavedSurvey{};
  std::vector<NamedTrace> opened = open_traces(traces.paths, Merge::all);
  require_ranges(traces.ranges, opened);
  std::vector<Report> reports;
  for (NamedTrace& named : opened) {
    if (arguments.survey) require_same_gpu(survey, named);
    reports.push_back(report_for(std::move(named), traces.ranges, changes));
  }
  if (format != Format::table) print_warnings(reports);
  print_predictions(std::cout, predict_trials(reports, changes, survey.facts), format);
}

}  // namespace gpuwait
