#pragma once

#include <vector>

#include "reports/html/host_activity.hpp"
#include "reports/html/row_names.hpp"
#include "reports/html/views.hpp"
#include "reports/idle_gaps.hpp"

namespace gpuwait {

// A segment of a job's path.
struct PathBar {
  Interval when;
  const TimedJob* job = nullptr;
  Segment segment;
};

// A stretch of a GPU's time, and how much of that it was busy for.
struct BusyBar {
  Interval when;
  DeviceId device{};
  Nanos busy{};
};

// What a timeline holds. Each list is in the order of time.
struct TimelinePart {
  std::vector<const Op*> ops;
  std::vector<const HostBar*> host;
  std::vector<const PathBar*> path;
  std::vector<const IdleGap*> gaps;
  std::vector<BusyBar> busy;  // covers all the time, and is coarse where ops are left out
  TimeSet left_out;           // the time whose ops it lacks
  Nanos longest_dropped{};    // of the other bars that it lacks elsewhere
};

// Chooses what a timeline of limited size holds: all that lies around the menu's views, and the longest bars
// of the rest.
class TimelineContent {
 public:
  TimelineContent(const PageTrace& page, std::size_t most_ops);

  // With fewer ops it has fewer of the other bars too. It points into this.
  [[nodiscard]] TimelinePart part(std::size_t most_ops) const;

  [[nodiscard]] const HostActivity& host() const { return host_; }
  [[nodiscard]] const TimedJob* job_of(const Op& op) const {
    return jobs_[index_of(analysis_->trace().ops.id_of(op))].job;
  }

 private:
  void choose_ops(const PageTrace& page, std::size_t most_ops);
  [[nodiscard]] TimeSet left_out(std::size_t most_ops) const;
  [[nodiscard]] std::vector<BusyBar> busy_bars(const TimeSet& left_out, std::size_t coarse_bars) const;

  const Analysis* analysis_;
  HostActivity host_;
  std::vector<JobInSet> jobs_;
  std::vector<const Op*> ops_;  // the most wanted first
  std::vector<PathBar> path_;
  std::vector<IdleGap> gaps_;
};

// The JSON that timeline_model.js reads.
std::string timeline_json(const PageTrace& page, const TimelineContent& content, const TimelinePart& part);

}  // namespace gpuwait
