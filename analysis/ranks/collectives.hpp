#pragma once

#include <unordered_map>

#include "analysis/ranks/matching.hpp"

namespace gpuwait {

struct Collective {
  std::vector<const CollectivePart*> parts;  // in the order of their arrival
  bool is_whole = false;                     // no rank's part is missing
  Time usual;                                // when the median one of all but the last arrived
  Nanos lateness{};                          // how long that one then waited for the last
  // For each part that is half that late or more: how much of its lateness it did not spend waiting for
  // others.
  std::vector<Nanos> own_lateness;
  std::uint32_t culprit = 0;  // the participant with whom most of the last one's lateness began

  [[nodiscard]] const CollectivePart& last() const { return *parts.back(); }
  [[nodiscard]] bool is_pair() const { return parts.size() == 2 && last().exchange == Exchange::in_pairs; }
};

// A kernel waits for other ranks from its start until `last`, and then transfers.
struct CollectiveWait {
  const Collective* collective = nullptr;  // of several, the one that it waited for longest
  Time usual;                              // no later than `last`: it would wait until then in any case
  Time last;
  bool is_whole = false;  // if not, it may still be waiting after `last`
  Nanos own_lateness{};   // the greatest in its collectives
};

// The kernels of different ranks that belong together. docs/ranks.md has the method. It points into the
// trace.
class Collectives {
 public:
  explicit Collectives(const Trace& trace);
  Collectives(const Collectives&) = delete;
  Collectives& operator=(const Collectives&) = delete;
  ~Collectives() = default;

  [[nodiscard]] const Participants& participants() const { return participants_; }
  [[nodiscard]] bool has_several_ranks() const { return participants_.all.size() > 1; }
  // In the order of their last arrival.
  [[nodiscard]] std::span<const Collective> all() const { return all_; }
  [[nodiscard]] std::uint32_t rank_of(const CollectivePart& part) const {
    return participants_.all[part.participant].rank;
  }
  // The lowest, if it has several. Without collectives it is the stated one.
  [[nodiscard]] std::optional<std::uint32_t> rank_of(const Process& process) const;
  // Null unless the op is a matched kernel of the trace itself.
  [[nodiscard]] const CollectiveWait* wait_of(const Op& op) const;
  // Kernels that are in no collective.
  [[nodiscard]] std::int64_t unmatched() const { return unmatched_; }

 private:
  void trace_delays();
  void add_waits(const Trace& trace);

  Participants participants_;
  std::vector<Collective> all_;
  std::unordered_map<const Op*, CollectiveWait> waits_;
  std::unordered_map<const Process*, std::uint32_t> ranks_;
  std::int64_t unmatched_ = 0;
};

}  // namespace gpuwait
