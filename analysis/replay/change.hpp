#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "trace/reason.hpp"

namespace gpuwait {

// One way in which a replay differs from the recording. docs/whatif.md defines them.
struct Change {
  enum class Kind : std::uint8_t { without, graph, pinned, speed, priority, split, sms, mps, alone };
  static constexpr auto kind_names = std::to_array<std::string_view>(
      {"without", "graph", "pinned", "speed", "priority", "split", "sms", "mps", "alone"});
  // The ends of the range that GPUs grant.
  static constexpr int high_priority = -5;
  static constexpr int low_priority = 0;

  Kind kind = Kind::without;
  std::string subject;  // a pattern for `speed` and `split`; a name for `priority`, `sms` and `alone`
  // A factor, a priority, a number of SMs, or the bytes a second of `pinned`, where 0 leaves them open.
  double amount = 0;
  Reason reason = Reason::unknown;
  std::string text;  // as it was typed, if it was

  [[nodiscard]] bool takes_pattern() const { return kind == Kind::speed || kind == Kind::split; }
  [[nodiscard]] bool takes_name() const {
    return kind == Kind::priority || kind == Kind::sms || kind == Kind::alone;
  }
};

// As `--change` takes them, with " + " between several.
std::string text_of(std::span<const Change> changes);

bool has_change(std::span<const Change> changes, Change::Kind kind);
bool is_without(std::span<const Change> changes, Reason reason);

}  // namespace gpuwait
