#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "analysis/jobs/job_set.hpp"
#include "analysis/path/segment.hpp"
#include "reports/report.hpp"

// When a GPU ran nothing, and where the path of the job that used it next was meanwhile.
namespace gpuwait {

// The time of one reason in a gap.
struct IdlePart {
  Nanos time{};
  Segment longest;                // cut to the gap
  const TimedJob* job = nullptr;  // of that segment
};

// What reports call the part of a gap in which the thread that ends it has no job.
inline constexpr std::string_view outside_jobs = "thread in no job";

struct IdleGap {
  Interval when;
  DeviceId device{};
  const Op* before = nullptr;  // the last op to start before it, and the one that ends it; either can be null
  const Op* next = nullptr;
  std::vector<IdlePart> parts;  // the greatest first

  [[nodiscard]] Nanos time_outside_jobs() const;
  // Null if more of the gap is outside jobs than in any one reason.
  [[nodiscard]] const IdlePart* main_part() const;
};

// All that is not `idle` in the summary.
TimeSet busy_time(const DeviceWork& work);

// Of each GPU in each trial, in order, and without their parts. Those between ops add up to the summary's
// `idle`. Two more reach from the first job's start to the first op, and from the last op to the last job's
// end.
std::vector<IdleGap> idle_gaps(const Analysis& analysis);

// The job that each op is work of, by OpId. Where ranges nest, it is of the set that the answer leads with.
struct JobInSet {
  const JobSet* set = nullptr;
  const TimedJob* job = nullptr;
};
std::vector<JobInSet> jobs_of_ops(const Report& report);

// Fills in the parts of gaps. A gap takes them only from the jobs of the thread that ends it: another
// thread's job may be waiting for something else.
class IdleReasons {
 public:
  IdleReasons(const Report& report, std::span<IdleGap> gaps);

  // Each thread's jobs must come in order.
  void add(const JobSet& set, const TimedJob& job, std::span<const Segment> path);

 private:
  using Owner = std::tuple<const JobSet*, ThreadKey, Maybe<TaskId>>;

  static Owner owner_of(const JobSet& set, const TimedJob& job);

  std::map<Owner, std::map<DeviceId, std::vector<IdleGap*>>> gaps_;  // each list in order
};

}  // namespace gpuwait
