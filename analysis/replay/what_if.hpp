#pragma once

#include <set>

#include "analysis/replay/replay.hpp"
#include "trace/metric.hpp"

namespace gpuwait {

// Of a replay with no change, beyond which nothing is predicted.
inline constexpr double most_replay_error = 0.1;

// With fewer jobs, p99 says no more than the slowest one.
inline constexpr std::int64_t enough_for_tails = 20;

// One party's job_time.
struct Outlook {
  static constexpr std::array stats{Stat::mean, Stat::p50, Stat::p99};
  struct Figure {
    Nanos measured{};
    Nanos replayed{};  // with no change
    Nanos predicted{};
    Nanos low{};
    Nanos high{};

    [[nodiscard]] double error() const;
    // As a share of what was measured; negative for a loss.
    [[nodiscard]] double gain() const;
  };

  const Workload::Party* party = nullptr;
  std::int64_t jobs = 0;
  std::int64_t jobs_left_out = 0;  // of the prediction, because the other work had ended before they began
  bool is_predicted = false;
  std::array<Figure, stats.size()> figures;

  [[nodiscard]] const Figure& mean() const { return figures.front(); }
};

// Why no prediction can be made.
enum class Obstacle : std::uint8_t {
  no_jobs,
  replay_is_off,
  cycle,
  no_launches,
  no_shapes,
  no_sizes,           // of copies, or whether they are pageable
  unknown_partition,  // some work has SMs of its own, and the trace does not say how many
  no_sms_left,
  grid_too_large,  // a cooperative one, for its partition
  no_evidence,     // of the reason that is to go
  unmatched_ranks,
  no_such_work,  // at this point of a scenario
  jobs_queue,    // for a worker thread
};

// What a prediction rests on beside the trace's own times.
enum class Premise : std::uint8_t {
  slices,
  spread,
  bandwidth,
  graph,
  several_graphs,
  partition,
  split_is_free,
  equal_priorities,
  more_urgent,
  own_sms,
  by_clock,
  after_pauses,
  fixed_collectives,
};

struct Prediction {
  std::vector<Change> changes;
  std::vector<Outlook> outlooks;  // one for each party
  std::optional<Obstacle> obstacle;
  std::set<Premise> premises;

  // Null if the set is no party, or has no prediction.
  [[nodiscard]] const Outlook* of(const JobSet& set) const;
  // The other party that loses the greatest share. Null if there is none.
  [[nodiscard]] const Outlook* worst_off(const JobSet& but) const;
};

// Predicts what changes would do to the jobs of one trial, or of a trace that has no trials. The analysis
// must outlive it.
class WhatIf {
 public:
  WhatIf(const Analysis& analysis, std::optional<TrialId> trial, const SurveyFacts& survey = {},
         std::size_t most_ops = SIZE_MAX);
  WhatIf(const WhatIf&) = delete;
  WhatIf& operator=(const WhatIf&) = delete;
  ~WhatIf() = default;

  [[nodiscard]] std::optional<TrialId> trial() const { return trial_; }
  [[nodiscard]] const Workload& workload() const { return workload_; }
  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] Prediction predict(std::vector<Change> changes);

 private:
  using Stats = std::array<Nanos, Outlook::stats.size()>;
  struct Run {
    std::vector<Stats> parties;
    std::vector<std::int64_t> left_out;
    bool is_whole = true;
    bool was_shared = false;
  };

  [[nodiscard]] Run run(const Model& model, std::span<const Change> changes) const;
  [[nodiscard]] std::vector<Nanos> job_times(const Replayed& replayed, std::span<const Change> changes) const;
  [[nodiscard]] std::vector<bool> outlasting_jobs(const Replayed& replayed) const;
  [[nodiscard]] double worst_error(const Run& run) const;
  void adopt_best(const std::vector<Model>& models, double improvement);
  void fit_model();
  void limit_straggler_gain();
  void add_ranges(Prediction& prediction, const Run& changed);

  const Analysis& analysis_;
  std::optional<TrialId> trial_;
  Workload workload_;
  Model model_;
  std::vector<Stats> measured_;  // by party
  Run unchanged_;
  std::vector<Nanos> still_in_step_;  // by party: what it would wait for other ranks even with none late
  std::array<std::optional<Run>, 2> unchanged_at_ends_;  // under the hopeful model and the wary one
};

// What keeps the changes from being predicted, whatever the replay's error.
std::optional<Obstacle> obstacle_to(const Analysis& analysis, const Workload& workload, const Model& model,
                                    std::span<const Change> changes);
std::set<Premise> premises_of(const Analysis& analysis, const Workload& workload, const Model& model,
                              std::span<const Change> changes, bool was_shared);

}  // namespace gpuwait
