#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "collectors/join/records.hpp"

namespace gpuwait::joining {

// A source's API calls, each once, found by process and correlation.
class CallIndex {
 public:
  explicit CallIndex(std::vector<CallRecord> calls);

  [[nodiscard]] const std::vector<CallRecord>& calls() const { return calls_; }

  // The call's place in calls(). A process that execs counts its correlations afresh: of several calls with
  // one number this is the last to start by `time`, and without a time it is none.
  [[nodiscard]] std::optional<std::size_t> find(Pid pid, Maybe<std::uint32_t> correlation,
                                                std::optional<Time> time = std::nullopt) const;

  // For each call, whether its thread was capturing a graph, so that it may have put nothing on the GPU.
  [[nodiscard]] std::vector<bool> during_capture() const;

 private:
  std::vector<CallRecord> calls_;  // by process, correlation and start
};

// Absent for a launch, and for a call that is too short to matter and orders nothing.
std::optional<CallKind> kind_to_keep(const CallRecord& call);

}  // namespace gpuwait::joining
