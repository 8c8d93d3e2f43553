#include "reports/summary/summary_report.hpp"

#include "reports/csv/csv_files.hpp"
#include "reports/summary/summary_json.hpp"
#include "reports/summary/summary_text.hpp"

namespace gpuwait {

void print_summaries(std::ostream& out, std::span<const Report> reports, Format format, bool all_metrics) {
  switch (format) {
    case Format::table:
      for (const Numbering& numbers : number_reports(reports)) {
        if (numbers.report != reports.data()) print_divider(out);
        print_sections(out, summary_sections(numbers, all_metrics));
      }
      break;
    case Format::json:
      print_summary_json(out, reports);
      break;
    case Format::csv:
      write_summary_csv(out, reports);
      break;
  }
}

}  // namespace gpuwait
