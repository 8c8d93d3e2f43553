#include <algorithm>
#include <array>

#include "reports/gate/gate_report.hpp"
#include "reports/gate/job_wording.hpp"
#include "reports/html/sections.hpp"

namespace gpuwait {

void write_comparison_page(std::ostream& out, const GateReport& report) {
  const std::array<std::string, 2> sides{"old", "new"};
  const std::array paths{report.baselines.front(), report.traces.front()};
  const std::size_t bytes = bytes_for_pictures / sides.size();
  std::vector<Section> charts;
  std::vector<Section> details;
  for (std::size_t side = 0; side < report.compared.size(); ++side) {
    const Report trace(paths.at(side), report.compared[side]);
    const PageTrace page({.report = &trace}, side);
    Section& jobs = charts.emplace_back(jobs_section(page, bytes / 3, true));
    jobs.heading = "Jobs of the " + sides.at(side) + " trace";
    // The comparison has its own bars, which count kernels beside the path too. Two times for one reason
    // would confuse.
    std::vector<Section> own = page_answer(page, job_leads(report.judgement).empty());
    if (!own.empty()) own.front().heading = "The " + sides.at(side) + " trace: " + trace.path;
    own.push_back(timeline_section(page, bytes - std::min(bytes, bytes_of(jobs))));
    own.back().heading = "Timeline of the " + sides.at(side) + " trace";
    // The new trace is the one in question, and so comes first.
    details.insert(details.begin(), own.begin(), own.end());
  }
  charts.insert(charts.end(), details.begin(), details.end());
  std::erase_if(charts, [](const Section& section) { return section.empty(); });

  // They go between the verdict and the long tables, which alone have headings after the first.
  std::vector<Section> sections = comparison_sections(report, Details::all);
  const auto tables = std::find_if(sections.begin() + 1, sections.end(),
                                   [](const Section& section) { return !section.heading.empty(); });
  sections.insert(tables, charts.begin(), charts.end());
  write_page(out, "gpuwait compare", sections);
}

}  // namespace gpuwait
