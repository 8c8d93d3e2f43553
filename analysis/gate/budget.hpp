#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/jobs/job_set.hpp"
#include "trace/job.hpp"
#include "trace/question.hpp"

namespace gpuwait {

// Work that is named without a task.
struct Selector {
  enum class Kind : std::uint8_t {
    pattern,  // all ops whose name holds a regular expression, together
    name,     // the ops of exactly this name
    range,    // the openings of an NVTX range, as jobs
    jobs,     // the jobs that gpuwait finds in a program; the text only names them
  };

  Kind kind = Kind::pattern;
  std::string text;
  JobSet::Source source = JobSet::Source::range;  // of the jobs that were found

  [[nodiscard]] bool is_of_jobs() const { return kind == Kind::range || kind == Kind::jobs; }
};

// An [[expect]] table of a budget file. Unlike a scenario's, it is read before its trace is known.
struct Budget {
  Measure measure;
  std::optional<Selector> selector;
  std::function<bool(const Point&)> where;  // empty for every point
  std::optional<double> min;
  std::optional<double> max;

  // A value in a list of `where`. A mistyped one would leave its point unchecked.
  struct Listed {
    std::string place;
    std::function<bool(const Point&)> fits;
  };
  std::vector<Listed> listed;
};

}  // namespace gpuwait
