#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/graph/node.hpp"
#include "trace/cause.hpp"
#include "trace/op.hpp"

namespace gpuwait {

enum class Confidence : std::uint8_t {
  observed,  // the trace holds the link
  inferred,  // timing and resources fit
};

// A stretch of an op's time, and what held it.
struct Hold {
  Cause cause = Cause::unknown;
  Interval when;
  const Op* blocker = nullptr;  // on the GPU
  Confidence confidence = Confidence::inferred;
  std::string_view detail;     // a literal, or one of the trace's names; for people, never for logic
  Maybe<NodeId> host_blocker;  // the call or launch call that is to blame, where one is

  bool operator==(const Hold&) const = default;
};

// Shares out one phase of an op among its causes. Each moment goes to the first that is charged with it.
class Ledger {
 public:
  explicit Ledger(Interval span) : span_(span) {}

  void charge(const Hold& hold);

  [[nodiscard]] Interval span() const { return span_; }
  // From the end of the last hold to the end of the span.
  [[nodiscard]] Interval rest() const {
    return {holds_.empty() ? span_.start : holds_.back().when.end, span_.end};
  }
  // What has not been charged yet, of `within`.
  [[nodiscard]] std::vector<Interval> open_parts(Interval within) const;
  // In order, and without overlap.
  [[nodiscard]] std::span<const Hold> holds() const { return holds_; }

 private:
  Interval span_;
  std::vector<Hold> holds_;
};

}  // namespace gpuwait
