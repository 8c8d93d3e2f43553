#pragma once

#include <map>
#include <vector>

#include "analysis/jobs/job_set.hpp"
#include "analysis/path/segment.hpp"
#include "analysis/ranks/collectives.hpp"

namespace gpuwait {

// Time that the late jobs spend more than the others.
struct Excess {
  Reason reason = Reason::unknown;
  Place place;  // with most of it
  Nanos time{};
  bool is_before_job = false;  // they begin so much later, and `place` is what came before
};

// Whom the ranks of a job wait for.
struct Straggling {
  enum class Pattern : std::uint8_t { one_rank, in_turns, noise };

  Pattern pattern = Pattern::noise;
  std::vector<const Participant*> culprits;  // that caused nine tenths of the waiting, the worst first
  std::int64_t steps = 0;                    // the jobs of one rank
  std::int64_t late_steps = 0;
  Nanos lateness{};  // in one of those
  std::optional<Excess> excess;
  bool is_passed_on = false;  // by ranks that wait for it in one group, and are then late in another
  bool in_pairs = false;      // most of the waiting is in sends and receives

  [[nodiscard]] const Participant* rank() const {
    return pattern == Pattern::one_rank ? culprits.front() : nullptr;
  }
};

// Compares the paths of the jobs of a set whose ranks share collectives.
class LateRanks {
 public:
  using Key = std::pair<Reason, Place>;

  explicit LateRanks(const Analysis& analysis);

  // Each job, and then the segments of its path.
  void start_job(const TimedJob& job);
  void add(const Segment& segment, const Place& place);

  // What a job's own lateness adds to `straggler`, and the places whose time that is.
  struct Share {
    std::size_t job = 0;  // by the order in which they were added
    Nanos time{};
    std::vector<std::pair<Key, Nanos>> taken;
  };
  struct Finding {
    Straggling straggling;
    std::vector<Share> shares;
    std::optional<Nanos> most_gain;  // what the late rank has to give, in a mean job
    std::vector<bool> setting_pace;  // the late jobs, if most steps have one: the others only wait for those
  };
  // Absent if no path waits for a rank.
  [[nodiscard]] std::optional<Finding> finish() const;

 private:
  struct JobTimes {
    const TimedJob* job = nullptr;
    const Process* process = nullptr;
    Nanos lateness{};                   // its own
    const Collective* worst = nullptr;  // where it was latest
    std::map<Key, Nanos> places;
  };

  [[nodiscard]] Straggling judge() const;
  [[nodiscard]] std::vector<bool> late_jobs(const Straggling& straggling) const;
  [[nodiscard]] std::map<Key, Nanos> mean_places(const std::vector<bool>& is_late, bool late) const;
  [[nodiscard]] std::optional<Excess> late_start(const std::vector<bool>& is_late) const;
  [[nodiscard]] Nanos exposed(Nanos lateness) const;

  const Analysis& analysis_;
  const Collectives& collectives_;
  std::vector<JobTimes> jobs_;
  std::map<const Op*, const TimedJob*> job_of_part_;
  Nanos job_time_{};
  // Waiting that would go if the last rank came with the median one: in all, and on the paths.
  Nanos waited_{};
  Nanos on_paths_{};
  // Parts of the latter.
  std::map<std::uint32_t, Nanos> by_culprit_;
  Nanos passed_on_{};
  Nanos in_pairs_{};
  Nanos for_outliers_{};  // for a rank that came further behind the others than those lie apart
};

}  // namespace gpuwait
