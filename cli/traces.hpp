#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "reports/format.hpp"

namespace gpuwait {

// Traces, each with its summary.
class Traces {
 public:
  Traces() = default;
  // Recorded programs of one host become one trace.
  explicit Traces(const TraceArguments& arguments);

  void add(const std::string& path, Trace trace, std::span<const std::string> ranges = {});
  [[nodiscard]] std::span<const Report> reports() const { return reports_; }

  void print(Format format, bool all_metrics) const;
  // To standard error, for output that has no place for them.
  void print_warnings() const;

 private:
  std::deque<Trace> traces_;
  std::vector<Report> reports_;
};

}  // namespace gpuwait
