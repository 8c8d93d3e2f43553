#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/trace_index.hpp"
#include "analysis/waits/ledger.hpp"

namespace gpuwait {

enum class Phase : std::uint8_t { before_launch, queued, running };

std::string_view name_of(Phase phase);
std::string_view name_of(Confidence confidence);

// One row of waits.csv.
struct Wait : Hold {
  Phase phase = Phase::queued;
  Cause root = Cause::unknown;  // where the blocker was itself waiting: the cause at the end of that chain
  const Op* root_blocker = nullptr;
};

// Every op's time, cut into segments. It points into the trace. A pure function of it, in O(n log n).
class Waits {
 public:
  // The ops of each of `ranges` belong to a job, which is released when the range opens.
  explicit Waits(const TraceIndex& index, std::span<const std::string> ranges = {});

  // In order and without overlap. Those of a phase add up to it exactly.
  [[nodiscard]] std::span<const Wait> of(const Op& op) const;
  // The part of a wait that the op spent at the head of its stream.
  [[nodiscard]] Nanos at_head(const Op& op, const Wait& wait) const;
  // The range that the op is a job's work of, if any.
  [[nodiscard]] const Range* range_of(const Op& op) const { return entry(op).range; }

 private:
  struct Entry {
    std::size_t first = 0;
    std::size_t count = 0;
    Time head = Time::min();  // from then on it led its stream
    const Range* range = nullptr;
  };

  [[nodiscard]] const Entry& entry(const Op& op) const { return entries_[index_of(trace_->ops.id_of(op))]; }
  void add(const Hold& hold, Phase phase);

  const Trace* trace_;
  std::vector<Entry> entries_;
  std::vector<Wait> waits_;
};

}  // namespace gpuwait
