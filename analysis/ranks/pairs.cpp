#include <algorithm>
#include <map>
#include <set>

#include "analysis/ranks/matching.hpp"

namespace gpuwait {
namespace {

// The sends of one rank to another in one group, and that one's receives, each in order.
struct Channel {
  std::vector<const CollectivePart*> sends;
  std::vector<const CollectivePart*> receives;
};

// Turns a rank within a group into a participant. A group's ranks are in the order of the job's.
class Peers {
 public:
  explicit Peers(const Participants& participants) : participants_(participants) {
    std::map<std::string_view, std::set<std::uint32_t>> users;
    for (const CollectivePart& part : participants.parts) {
      if (part.group != nullptr) users[*part.group].insert(part.participant);
    }
    for (const auto& [group, some] : users) groups_[group].assign(some.begin(), some.end());
  }

  [[nodiscard]] std::optional<std::uint32_t> of(const CollectivePart& part, const Message& message) const {
    if (!message.peer) return std::nullopt;
    const std::vector<Participant>& all = participants_.all;
    if (message.group_size == participants_.world_size) {
      const auto found = std::ranges::equal_range(all, *message.peer, {}, &Participant::rank);
      return found.empty() ? std::nullopt : std::optional<std::uint32_t>(found.begin() - all.begin());
    }
    const std::vector<std::uint32_t>& group = groups_.at(*part.group);
    const bool has_all =
        message.group_size ? *message.group_size == group.size() : !participants_.lacks_ranks();
    return has_all && *message.peer < group.size() ? std::optional(group[*message.peer]) : std::nullopt;
  }

 private:
  const Participants& participants_;
  std::map<std::string_view, std::vector<std::uint32_t>> groups_;
};

// Calls `visit` for the nth send and the receive `shift` places later.
void for_each_pair(const Channel& channel, std::int64_t shift, const auto& visit) {
  const std::int64_t end = std::min(std::ssize(channel.sends), std::ssize(channel.receives) - shift);
  for (std::int64_t i = std::max<std::int64_t>(-shift, 0); i < end; ++i)
    visit(*channel.sends[static_cast<std::size_t>(i)],
          *channel.receives[static_cast<std::size_t>(i + shift)]);
}

// No receive ends before its send has begun. Of the shifts that allow that, the least is right if a receive
// ever had to wait. Absent if nothing tells.
std::optional<std::int64_t> shift_of(const Channel& channel, Nanos slack) {
  std::int64_t least = -std::ssize(channel.sends);
  for (std::int64_t i = 0; const CollectivePart* send : channel.sends) {
    const auto first = std::ranges::partition_point(channel.receives, [&](const auto* receive) {
      return receive->ran().end + slack < send->ran().start;
    });
    if (first != channel.receives.begin()) least = std::max(least, first - channel.receives.begin() - i);
    ++i;
  }
  const auto overlaps = [&](std::int64_t shift) {
    int count = 0;
    for_each_pair(channel, shift, [&](const auto& send, const auto& receive) {
      count += receive.ran().start <= send.ran().end + slack && send.ran().start <= receive.ran().end + slack
                   ? 1
                   : 0;
    });
    return count;
  };
  if (channel.sends.size() == channel.receives.size() && least <= 0 && overlaps(0) >= overlaps(least))
    return 0;
  return overlaps(least) > 0 ? std::optional(least) : std::nullopt;
}

}  // namespace

void match_pairs(const Participants& participants, std::vector<const CollectivePart*>& parts,
                 std::vector<Match>& matches) {
  const Peers peers(participants);
  std::map<std::tuple<std::string_view, std::uint32_t, std::uint32_t>, Channel> channels;
  std::erase_if(parts, [&](const CollectivePart* part) {
    std::set<Maybe<std::uint32_t>> named;
    for (const Message& message : part->messages) named.insert(message.peer);
    // With more it is an exchange of its whole group.
    if (named.empty() || named.size() > 2 || named.contains(std::nullopt)) return false;
    for (const Message& message : part->messages) {
      const std::optional<std::uint32_t> peer = peers.of(*part, message);
      if (!peer || peer == part->participant) continue;
      if (message.kind == MessageKind::send) {
        channels[{*part->group, part->participant, *peer}].sends.push_back(part);
      } else {
        channels[{*part->group, *peer, part->participant}].receives.push_back(part);
      }
    }
    return true;
  });
  // Two kernels that both send and receive meet once.
  std::set<std::pair<const CollectivePart*, const CollectivePart*>> pairs;
  for (const auto& [key, channel] : channels) {
    if (const std::optional<std::int64_t> shift = shift_of(channel, slack_between_ranks(participants))) {
      for_each_pair(channel, *shift, [&](const auto& send, const auto& receive) {
        pairs.emplace(std::min(&send, &receive), std::max(&send, &receive));
      });
    }
  }
  for (const auto& [first, second] : pairs) matches.push_back({{first, second}, true});
}

}  // namespace gpuwait
