#pragma once

#include <string>
#include <vector>

#include "analysis/path/bottlenecks.hpp"
#include "reports/report.hpp"

// Where each job's time went, as the page draws it and shares.csv holds it.
namespace gpuwait {

struct ReasonTime {
  Reason reason = Reason::unknown;
  Nanos time{};
  Interval longest;  // of its segments; only for a single job
};

struct JobShares {
  const TimedJob* job = nullptr;
  std::vector<ReasonTime> times;  // the greatest first; they add up to its job_time

  // The greatest but for `compute`, if that has a tenth of the job; or else `compute`.
  [[nodiscard]] Reason main_reason() const;
};

// A job worth looking at, and perhaps a segment of its path.
struct JobCase {
  const TimedJob* job = nullptr;
  std::optional<Interval> segment;
};

struct SetShares {
  const PathProfile* profile = nullptr;
  std::string title;             // "urgent at block_time=1ms"
  std::vector<JobShares> jobs;   // the whole ones, start-up included, in the order of the set
  std::vector<ReasonTime> mean;  // of those that count, the greatest first
  std::vector<JobCase> worst;    // for each of the profile's bottlenecks
  const TimedJob* median = nullptr;
  const TimedJob* slowest = nullptr;

  // The worst case of the first bottleneck; of healthy jobs, the median one.
  [[nodiscard]] JobCase shown() const;
};

// In the order of profiles_of(), and at most so many.
std::vector<SetShares> shares_of(const Report& report, std::size_t most = SIZE_MAX);

// Its task's or range's, or "iteration" or "all the work".
std::string job_name(const JobSet& set);

// From the start of its path, which may be a wait for input before its release, to its end.
Interval extent_of(const TimedJob& job);

// How late the job came to its collectives, by its own doing.
Nanos own_lateness(const Collectives& collectives, const TimedJob& job);

}  // namespace gpuwait
