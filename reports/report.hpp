#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/metrics/summary.hpp"
#include "analysis/trace_index.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// An analysed trace, and the file that it came from.
struct Report {
  Report(std::string name, Trace trace, std::vector<std::string> ranges = {},
         Analysis::Detect detect = Analysis::Detect::without_ranges)
      : path(std::move(name)),
        analysis(std::make_shared<Analysis>(std::move(trace), std::move(ranges), detect)) {}
  // Of an analysis that outlives the report.
  Report(std::string name, const Analysis* kept)
      : path(std::move(name)), analysis(std::shared_ptr<void>(), kept) {}

  [[nodiscard]] const Trace& trace() const { return analysis->trace(); }
  [[nodiscard]] const Outline& outline() const { return analysis->outline(); }
  [[nodiscard]] const Summary& summary() const { return analysis->summary(); }

  std::string path;
  std::shared_ptr<const Analysis> analysis;
};

// The numbers under which one trace's rows are written. They run on from those of the traces before it, so
// that they stay unique in an output that holds several.
struct Numbering {
  const Report* report = nullptr;
  std::int64_t first_point = 0;
  std::int64_t first_stream = 0;
  std::int64_t first_job = 0;
  std::int64_t first_op = 0;

  [[nodiscard]] std::int64_t of(PointId id) const { return first_point + static_cast<std::int64_t>(id); }
  [[nodiscard]] std::int64_t of(StreamId id) const { return first_stream + static_cast<std::int64_t>(id); }
  [[nodiscard]] std::int64_t of(JobId id) const { return first_job + static_cast<std::int64_t>(id); }
  [[nodiscard]] std::int64_t of(OpId id) const { return first_op + static_cast<std::int64_t>(id); }

  [[nodiscard]] std::optional<std::int64_t> point_of(std::optional<TrialId> trial) const {
    if (!trial) return std::nullopt;
    return of(report->trace().trials[*trial].point);
  }
  [[nodiscard]] bool is_alone(std::optional<TrialId> trial) const {
    return trial && report->trace().trials[*trial].alone;
  }
};

inline std::vector<Numbering> number_reports(std::span<const Report> reports) {
  std::vector<Numbering> numberings;
  Numbering next;
  for (const Report& report : reports) {
    next.report = &report;
    numberings.push_back(next);
    next.first_point += std::ssize(report.trace().points);
    next.first_stream += std::ssize(report.trace().streams);
    next.first_job += static_cast<std::int64_t>(report.analysis->jobs().count_jobs());
    next.first_op += std::ssize(report.trace().ops);
  }
  return numberings;
}

}  // namespace gpuwait
