#include "analysis/ranks/clocks.hpp"

#include <algorithm>
#include <map>

#include "analysis/ranks/end_fit.hpp"
#include "analysis/ranks/participants.hpp"
#include "trace/invariants.hpp"

namespace gpuwait {
namespace {

// Kernels with equal keys may be parts of the same collectives: a group, a symbol, and for sends and receives
// the two ranks.
using EndsKey = std::tuple<std::string_view, std::string_view, std::pair<std::uint32_t, std::uint32_t>>;

struct KeyedEnds {
  EndsKey key;
  std::size_t trace = 0;
  Ends ends;
};

// The longest first. Without a group, a stream stands in for one.
std::vector<KeyedEnds> ends_in(const Trace& trace, std::size_t number) {
  const Participants participants(trace);
  std::map<std::tuple<EndsKey, std::uint32_t, Maybe<std::uint32_t>, Maybe<StreamId>>, Ends> lanes;
  for (const CollectivePart& part : participants.parts) {
    if (part.exchange == Exchange::rooted) continue;
    const Message message = part.messages.empty() ? Message{} : part.messages[0];
    EndsKey key{part.group == nullptr ? std::string_view() : *part.group, *part.symbol, {}};
    if (message.peer && message.group_size == participants.world_size)
      std::get<2>(key) = std::minmax(*message.peer, participants.all[part.participant].rank);
    const bool by_stream = part.group == nullptr && !part.op->in_graph;
    lanes[{key, part.participant, message.peer, by_stream ? part.op->stream : Maybe<StreamId>()}].push_back(
        {part.ran(), message.sequence});
  }
  std::vector<KeyedEnds> found;
  found.reserve(lanes.size());
  for (auto& [key, ends] : lanes) found.push_back({std::get<0>(key), number, std::move(ends)});
  std::ranges::stable_sort(found, std::greater{}, [](const KeyedEnds& each) { return each.ends.size(); });
  return found;
}

class ClockMatcher {
 public:
  explicit ClockMatcher(std::span<const Trace> traces) : traces_(traces), clocks_(traces.size()) {
    for (const Trace& trace : traces) ends_.push_back(ends_in(trace, ends_.size()));
    for (std::size_t i = 0; i < traces.size(); ++i)
      clocks_[i].retiming.shift = stated_shift(i, 0).value_or(Nanos{});
  }

  // Ranks that share no collective with the first are reached through others.
  std::vector<MatchedClock> match() {
    adopt(0, {.is_known = true});
    for (const bool by_host : {false, true}) {
      for (bool has_grown = true; std::exchange(has_grown, false);) {
        for (std::size_t trace = 1; trace < traces_.size(); ++trace) {
          if (clocks_[trace].is_known) continue;
          std::optional<MatchedClock> clock = of_same_machine(trace, by_host);
          if (!clock) clock = from_collectives(trace);
          if (clock) adopt(trace, *clock);
          has_grown = has_grown || clock;
        }
      }
    }
    return clocks_;
  }

 private:
  // Absent unless both count from a clock of one kind.
  [[nodiscard]] std::optional<Nanos> stated_shift(std::size_t from, std::size_t to) const {
    const std::optional<Origin>& theirs = traces_[from].provenance.origin;
    const std::optional<Origin>& ours = traces_[to].provenance.origin;
    if (!theirs || !ours || theirs->clock != ours->clock || abs(theirs->zero - ours->zero) > time_limit / 4)
      return std::nullopt;
    return theirs->zero - ours->zero;
  }

  [[nodiscard]] bool share_a_host(std::size_t one, std::size_t other) const {
    return traces_[one].provenance.host && traces_[one].provenance.host == traces_[other].provenance.host;
  }

  [[nodiscard]] MatchedClock through(std::size_t known, Retiming first, std::optional<Nanos> error) const {
    const MatchedClock& then = clocks_[known];
    if (then.error) error = error.value_or(Nanos{}) + *then.error;
    return {{then.retiming(Time{first.shift}).time_since_epoch(), first.drift + then.retiming.drift},
            error,
            true};
  }

  // A boot's clock is one machine's. A host's name counts only where no collective says otherwise.
  [[nodiscard]] std::optional<MatchedClock> of_same_machine(std::size_t trace, bool by_host) const {
    for (const std::size_t known : known_) {
      const std::optional<Nanos> shift = stated_shift(trace, known);
      if (shift && (traces_[trace].provenance.origin.value().clock != Origin::unix_time ||
                    (by_host && share_a_host(trace, known))))
        return through(known, {*shift}, std::nullopt);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<MatchedClock> from_collectives(std::size_t trace) const {
    constexpr std::size_t most_tried = 8;
    for (const KeyedEnds& own :
         std::span(ends_[trace]).first(std::min(ends_[trace].size(), 2 * most_tried))) {
      const auto found = by_key_.find(own.key);
      if (found == by_key_.end()) continue;
      const std::vector<const KeyedEnds*>& others = found->second;
      // The first has the least error, and the last are the nearest ranks.
      for (std::size_t i = 0; i < std::min(others.size(), most_tried); ++i) {
        const KeyedEnds& other = *others[i == 0 ? 0 : others.size() - i];
        const std::optional<EndFit> fit = fit_ends(own.ends, other.ends, stated_shift(trace, other.trace));
        if (!fit) continue;
        const bool is_exact = fit->is_as_stated && share_a_host(trace, other.trace);
        return through(other.trace, fit->retiming, is_exact ? std::nullopt : std::optional(fit->error));
      }
    }
    return std::nullopt;
  }

  void adopt(std::size_t trace, const MatchedClock& clock) {
    clocks_[trace] = clock;
    known_.push_back(trace);
    for (const KeyedEnds& each : ends_[trace]) by_key_[each.key].push_back(&each);
  }

  std::span<const Trace> traces_;
  std::vector<MatchedClock> clocks_;
  std::vector<std::vector<KeyedEnds>> ends_;  // by trace
  std::vector<std::size_t> known_;
  std::map<EndsKey, std::vector<const KeyedEnds*>> by_key_;  // of the known ones
};

}  // namespace

std::vector<MatchedClock> match_clocks(std::span<const Trace> traces) { return ClockMatcher(traces).match(); }

}  // namespace gpuwait
