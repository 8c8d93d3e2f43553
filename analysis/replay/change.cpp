#include "analysis/replay/change.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuwait {
namespace {

std::string spelled(const Change& change) {
  if (!change.text.empty()) return change.text;
  const std::string_view kind = Change::kind_names.at(static_cast<std::size_t>(change.kind));
  if (change.kind == Change::Kind::without) return fmt::format("{}={}", kind, name_of(change.reason));
  if (change.kind == Change::Kind::alone) return fmt::format("{}={}", kind, change.subject);
  if (change.kind == Change::Kind::priority)
    return fmt::format("{}={}:{}", kind, change.subject,
                       change.amount == Change::high_priority ? "high" : "low");
  if (change.takes_name() || change.takes_pattern())
    return fmt::format("{}={}:{}", kind, change.subject, change.amount);
  return std::string(kind);
}

}  // namespace

std::string text_of(std::span<const Change> changes) {
  std::string text;
  for (const Change& change : changes) text += (text.empty() ? "" : " + ") + spelled(change);
  return text;
}

bool has_change(std::span<const Change> changes, Change::Kind kind) {
  return std::ranges::count(changes, kind, &Change::kind) > 0;
}

bool is_without(std::span<const Change> changes, Reason reason) {
  return std::ranges::any_of(changes, [&](const Change& change) {
    return change.kind == Change::Kind::without && change.reason == reason;
  });
}

}  // namespace gpuwait
