#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "analysis/jobs/job_set.hpp"
#include "analysis/replay/constants.hpp"

namespace gpuwait {

// The graphs of all jobs that ran together, joined into one with the other work beside them. What the GPU
// decided is left out of its edges, so that a model of the GPU can decide it again.
struct Workload {
  // The first is the trace's zero. Each op has the next two, and the host's follow.
  using Moment = std::uint32_t;
  static constexpr Moment zero = 0;
  // When nothing but the GPU's own resources holds the op any longer.
  static constexpr Moment ready_of(std::size_t work) { return static_cast<Moment>(1 + (2 * work)); }
  static constexpr Moment ended_of(std::size_t work) { return ready_of(work) + 1; }
  static constexpr std::size_t work_at(Moment moment) { return (moment - 1) / 2; }

  // A moment comes no sooner than `lag` after another.
  struct Link {
    enum class Kind : std::uint8_t {
      plain,
      launch,      // into an op, from its launch
      dependency,  // into an op, from one whose result it may need
      hardware,    // into an op, across the default stream or a hardware queue
      run,         // into an op's end. For a kernel or a copy, the lag is its time with the GPU to itself
    };

    Moment from = zero;
    Moment to = zero;
    Nanos lag{};
    Kind kind = Kind::plain;
    std::optional<Reason> lifted_without;
    std::uint8_t costs : 7 = 0;
    bool can_be_graph : 1 = false;  // its job counts, and is not one graph already
    std::uint32_t first_cost = 0;
  };
  // A part of a link's lag that a change can take away.
  struct Cost {
    Nanos length{};
    Reason reason = Reason::unknown;
    bool is_launching = false;  // a graph has no need of it
  };

  // An order that is settled only when the host gets there: `to` follows all that other owners have launched
  // into the stream by `after`, and into those that take turns with it.
  struct Turn {
    Moment after = zero;
    Moment to = zero;
    Nanos lag{};
    StreamId stream{};
    std::uint32_t owner = 0;
    bool is_device_sync = false;  // a stream of its own would not avoid it
  };

  enum class Engine : std::uint8_t { sms, upload, download, none };

  // One op.
  struct Work {
    const Op* op = nullptr;
    std::uint32_t owner = 0;  // the task, or the threads that work together, which launched it
    Moment launch = zero;
    Engine engine = Engine::none;
    bool is_fixed = false;  // it is from before the first job, and no change applies to it
    // These three are shares of its measured time.
    float own_share = 1;     // with the GPU to itself, if other kernels cost it only their SMs and turns
    float shared_share = 1;  // the same, if they also halved its speed
    float solo_share = 1;    // as its like took where nothing ran beside them
    Nanos usual_wait{};      // of a collective: for the median rank
  };

  // Jobs that are reported together.
  struct Party {
    const JobSet* set = nullptr;
    bool is_other_work = false;  // of threads with no jobs; it is cut where they wait for the GPU
    bool is_by_clock = false;    // some of its releases stay where they were
    DeviceId device{};
  };

  struct Job {
    const TimedJob* measured = nullptr;
    std::uint32_t party = 0;
    std::uint32_t owner = 0;
    Moment release = zero;
    Moment end = zero;
    Maybe<std::uint32_t> previous;  // of its thread
    Nanos apart{};                  // what lay between that one and this, and was in neither
    Nanos input{};                  // what its thread waited for data since that one closed
  };

  std::vector<Work> works;
  Moment moments = 0;
  std::vector<Link> links;                 // in the order of their `from`
  std::vector<std::uint32_t> first_links;  // by Moment, and one more
  std::vector<Cost> costs;
  std::vector<Turn> turns;
  std::vector<Party> parties;
  std::vector<Job> jobs;  // each after its `previous`
  std::uint32_t owners = 0;
  std::unordered_map<std::size_t, std::optional<Footprint>> footprints;  // by device and shape
  std::map<std::pair<DeviceId, Engine>, std::size_t> copy_engines;
  Constants constants;
  std::optional<Time> earlier_switch;  // of contexts, from which the first slices count
  std::deque<JobSet> sets;  // what `parties` and `jobs` point to, where the analysis does not have it
  std::deque<std::vector<const Op*>> op_lists;

  [[nodiscard]] bool is_of_op(Moment moment) const {
    return moment != zero && moment < ready_of(works.size());
  }
  [[nodiscard]] const std::optional<Footprint>& footprint_of(const Trace& trace, const Op& op) const;
  Moment add_moment() { return moments++; }
};

// Of the trial, or of a trace without trials. It holds the jobs of the first `most_ops` ops or so, from the
// first job that counts. A set that shares ops with an earlier one is left out.
Workload workload_of(const Analysis& analysis, std::optional<TrialId> trial, const SurveyFacts& survey,
                     std::size_t most_ops);

}  // namespace gpuwait
