#include "cli/traces.hpp"

#include <iostream>

#include "reports/summary_report.hpp"
#include "reports/text.hpp"
#include "reports/warnings.hpp"
#include "trace/file.hpp"

namespace gpuwait {

Traces::Traces(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) add(path, read_trace(path));
}

void Traces::add(const std::string& path, Trace trace) {
  const Trace& kept = traces_.emplace_back(std::move(trace));
  reports_.push_back({.path = path, .trace = &kept, .summary = summarize(kept)});
}

void Traces::print(Format format, bool all_metrics) const {
  if (format == Format::csv) print_warnings();
  print_summaries(std::cout, reports_, format, all_metrics);
}

void Traces::print_warnings() const {
  for (const Report& report : reports_) {
    for (const std::string& warning : warnings_of(report))
      std::cerr << paragraph(report.path + ": " + warning, 2);
  }
}

}  // namespace gpuwait
