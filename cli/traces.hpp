#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "reports/format.hpp"

namespace gpuwait {

// What a command needs of its traces.
struct Opening {
  Summary (*summarize)(const Trace&, std::span<const std::string>) = gpuwait::summarize;
  bool runs_apart = false;  // recordings of one host merge only if they ran at the same time
};

// Traces, each with its summary.
class Traces {
 public:
  explicit Traces(Opening opening = {}) : opening_(opening) {}
  // Recorded programs of one host become one trace.
  explicit Traces(const TraceArguments& arguments, Opening opening = {});

  void add(const std::string& path, Trace trace, std::span<const std::string> ranges = {});
  [[nodiscard]] std::span<const Report> reports() const { return reports_; }

  void print(Format format, bool all_metrics) const;
  // To standard error, for output that has no place for them.
  void print_warnings() const;

 private:
  Opening opening_;
  std::deque<Trace> traces_;
  std::vector<Report> reports_;
};

}  // namespace gpuwait
