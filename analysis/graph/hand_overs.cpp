#include <algorithm>

#include "analysis/graph/build.hpp"

namespace gpuwait {

void add_hand_overs(Graph& graph, std::span<const NodeId> one, std::span<const NodeId> other) {
  if (one.size() > other.size()) std::swap(one, other);
  const auto when = [&](NodeId node) { return interval_of(graph.trace(), node); };
  std::vector<std::pair<NodeId, NodeId>> turns;
  // Each call of the shorter list finds its place in the longer. A change of place is a change of turn.
  std::optional<std::size_t> last_place;
  for (std::size_t i = 0; i < one.size(); ++i) {
    const std::size_t place = std::ranges::upper_bound(other, when(one[i]), {}, when) - other.begin();
    if (place == last_place) continue;
    if (last_place) turns.emplace_back(one[i - 1], other[*last_place]);
    if (place > 0) turns.emplace_back(other[place - 1], one[i]);
    last_place = place;
  }
  if (last_place < other.size()) turns.emplace_back(one.back(), other[*last_place]);

  // Old files round times to a microsecond.
  const auto overlap = [&](const auto& turn) {
    return when(turn.first).end - when(turn.second).start > std::chrono::microseconds(1);
  };
  // Threads that were ever in CUDA together run side by side, and one that never gets the turn back has
  // ended.
  if (turns.size() < 2 || std::ranges::any_of(turns, overlap)) return;
  for (const auto& [from, to] : turns) graph.add(to, {from, EdgeKind::hand_over, false});
}

}  // namespace gpuwait
