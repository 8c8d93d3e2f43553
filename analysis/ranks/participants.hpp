#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace gpuwait {

// A process's use of one GPU in collectives.
struct Participant {
  const Process* process = nullptr;
  const Device* device = nullptr;
  std::uint32_t rank = 0;
};

// One rank's kernel.
struct CollectivePart {
  const Op* op = nullptr;
  const std::string* symbol = nullptr;
  const std::string* group = nullptr;  // null if the trace does not say
  std::span<const Message> messages;
  std::uint32_t participant = 0;
  Exchange exchange = Exchange::among_all;

  [[nodiscard]] Interval ran() const { return op->ran; }
};

// Who takes part in a trace's collectives, those of its other ranks included. It points into the trace.
struct Participants {
  explicit Participants(const Trace& trace);

  std::vector<Participant> all;       // by rank
  std::vector<CollectivePart> parts;  // by their start
  bool has_stated_ranks = true;       // if not, they are numbered by host, pid and GPU
  std::uint32_t world_size = 0;       // at least their number
  Nanos clock_error{};                // the greatest

  [[nodiscard]] bool lacks_ranks() const { return world_size > all.size(); }
};

}  // namespace gpuwait
