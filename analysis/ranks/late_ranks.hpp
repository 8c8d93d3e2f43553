#pragma once

#include <array>
#include <map>
#include <set>
#include <vector>

#include "analysis/path/excess.hpp"
#include "analysis/ranks/culprits.hpp"

namespace gpuwait {

// Whom the ranks of a job wait for.
struct Straggling {
  enum class Pattern : std::uint8_t {
    same_ranks,
    in_turns,
    slow_transfers,  // they are late because a transfer of their own took longer
    unmatched,       // they are late because they sat in a collective that lacks a rank
    pipeline,        // stages wait for each other's ordinary work
    noise,
  };

  // In fewer, chance alone makes some rank late.
  static constexpr std::int64_t enough_steps = 8;

  Pattern pattern = Pattern::noise;
  Culprits culprits;
  std::int64_t steps = 0;  // the jobs of one rank
  std::int64_t late_steps = 0;
  Nanos lateness{};  // in one of those, as far as it lengthens the others' steps
  Nanos hidden{};    // how much later still it is, at no cost
  std::optional<Excess> excess;

  [[nodiscard]] bool blames_ranks() const {
    return pattern == Pattern::same_ranks || pattern == Pattern::in_turns;
  }
  // The worst, if the same ones are late.
  [[nodiscard]] const Participant* rank() const {
    return pattern == Pattern::same_ranks ? culprits.ranks.front() : nullptr;
  }
};

// Compares the paths of the jobs of a set whose ranks share collectives.
class LateRanks {
 public:
  using Key = PathTimes::key_type;

  explicit LateRanks(const Analysis& analysis);

  // Each job, and then the segments of its path.
  void start_job(const TimedJob& job);
  void add(const Segment& segment, const Place& place);
  // What a replay of the job gains without its waits for other ranks.
  void add_gain(Nanos gain) { gained_ += gain; }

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
    std::array<Nanos, 2> lateness{};    // its own: in collectives, and in pairs
    const Collective* worst = nullptr;  // where it was latest
    PathTimes places;
  };

  [[nodiscard]] Finding judge(bool in_pairs) const;
  [[nodiscard]] bool stands_out(const Straggling& straggling, bool in_pairs) const;
  [[nodiscard]] std::vector<bool> late_jobs(const Culprits& culprits, bool in_pairs) const;
  void explain(Finding& finding, const std::vector<bool>& is_late, bool in_pairs) const;
  void name_excess(Finding& finding, const std::vector<bool>& is_late, const PathTimes& usual,
                   bool in_pairs) const;
  [[nodiscard]] PathTimes mean_places(const std::vector<bool>& is_late, bool late) const;
  [[nodiscard]] std::optional<Excess> late_start(const std::vector<bool>& is_late) const;
  [[nodiscard]] Nanos exposed(Nanos lateness) const;
  [[nodiscard]] Nanos lateness_of(const JobTimes& job, bool in_pairs) const;

  const Analysis& analysis_;
  const Collectives& collectives_;
  std::vector<JobTimes> jobs_;
  std::map<const Op*, const TimedJob*> job_of_part_;
  std::set<const Process*> processes_;
  Interval extent_{Time::max(), Time::min()};
  Nanos job_time_{};
  // Waiting that would go if the last rank came with the median one: in all, on the paths, and there in
  // pairs.
  Nanos waited_{};
  Nanos on_paths_{};
  Nanos in_pairs_{};
  Nanos gained_{};
};

}  // namespace gpuwait
