// The questions that take the load of every SM, and that are asked only about a few kernels.

#include <algorithm>
#include <set>

#include "analysis/device/residency.hpp"
#include "analysis/process_index.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

// No more are looked at for one op, so that a long queue costs no more than its length.
constexpr std::size_t most_neighbours = 256;
// A cluster lies within one GPC. Traces do not have their sizes, which are 16 to 18 SMs on an H100.
constexpr int sms_per_gpc = 16;

}  // namespace

// The last of them, in the order of their start.
std::vector<const Op*> Residency::kernels_during(Interval when) const {
  for (Time latest = Time::min(); latest_ends_.size() < kernels_.size();)
    latest_ends_.push_back(latest = std::max(latest, kernels_[latest_ends_.size()]->ran.end));
  std::vector<const Op*> found;
  std::size_t next = std::ranges::lower_bound(kernels_, when.end, {}, start_of) - kernels_.begin();
  for (std::size_t tries = 16 * most_neighbours;
       tries > 0 && next > 0 && latest_ends_[next - 1] > when.start && found.size() < most_neighbours;
       --tries) {
    if (kernels_[--next]->ran.end > when.start) found.push_back(kernels_[next]);
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<Stretch> Residency::where_unfit(Interval when, std::span<const Op* const> kernels,
                                            const std::function<bool(std::span<const SmLoad>)>& fits) const {
  std::set<Time> changes{when.end};
  for (const Op* op : kernels) changes.insert({op->ran.start, op->ran.end});
  const auto share_of = [&](const Op* op) {
    const Footprint taken = footprint(*op).value_or(Footprint{});
    return static_cast<double>(taken.resident) / taken.block.per_sm;
  };
  std::vector<Stretch> unfit;
  std::vector<const Op*> running;
  auto later = kernels.begin();
  for (Time now = when.start; now < when.end;) {
    const Time next = *changes.upper_bound(now);
    for (; later != kernels.end() && (*later)->ran.start <= now; ++later) running.push_back(*later);
    std::erase_if(running, [&](const Op* op) { return op->ran.end <= now; });
    if (!running.empty() && !fits(spread(running)))
      unfit.push_back({{now, next}, std::ranges::max(running, {}, share_of)});
    now = next;
  }
  return unfit;
}

// A cooperative grid needs room for all its blocks. A cluster needs an SM for each of its blocks within one
// GPC, which is certain only if more SMs have room than the GPCs could hide among them.
std::vector<Stretch> Residency::without_room_for_group(const Op& op) const {
  const Footprint own = footprint(op).value_or(Footprint{});
  const Shape& shape = trace_->shapes[op.shape.value()];
  const std::int64_t gpcs = (limits_.sms + sms_per_gpc - 1) / sms_per_gpc;
  const auto fits = [&](std::span<const SmLoad> sms) {
    std::int64_t blocks = 0;
    std::int64_t with_room = 0;
    for (const SmLoad& sm : sms) {
      const std::int64_t room = room_beside(sm, own.block, limits_);
      blocks += room;
      with_room += room > 0 ? 1 : 0;
    }
    return (!shape.cooperative || blocks >= own.resident) &&
           with_room > std::min<std::int64_t>(gpcs * (shape.cluster - 1), limits_.sms - 1);
  };
  const Interval ready{
      std::min(std::max(arrival_of(op), graph_->released(op)), op.ran.start - ordinary_start), op.ran.start};
  return where_unfit(ready, kernels_during(ready), fits);
}

std::vector<Stretch> Residency::starved(const Op& op) {
  const std::optional<int> priority = trace_->priority_of(op);
  const Footprint own = footprint(op).value_or(Footprint{});
  if (!priority || own.waves < 2) return {};
  std::vector<const Op*> urgent;
  std::copy_if(std::ranges::upper_bound(kernels_, op.ran.start, {}, start_of),
               std::ranges::upper_bound(kernels_, op.ran.end, {}, start_of), std::back_inserter(urgent),
               [&](const Op* other) { return trace_->priority_of(*other).value_or(*priority) < *priority; });
  if (urgent.empty()) return {};

  // It places no block while they leave it no room, and none while they have blocks of their own to place.
  std::vector<Stretch> stretches = where_unfit(op.ran, urgent, [&](std::span<const SmLoad> sms) {
    return std::ranges::any_of(sms,
                               [&](const SmLoad& sm) { return room_beside(sm, own.block, limits_) > 0; });
  });
  const SmLoad full = spread(std::array{&op}).back();
  for (const Op* other : urgent) {
    // One that fits beside its blocks did not wait for them, so they may have run on for a whole wave.
    const bool fits_beside = room_beside(full, footprint(*other).value_or(Footprint{}).block, limits_) > 0;
    stretches.push_back(
        {{other->ran.start + (fits_beside ? wave_time(op) : Nanos{}), last_placed(*other)}, other});
  }
  stretches = Stretches(std::move(stretches), jitter).by_blocker(op.ran, SIZE_MAX);

  // What came after it had placed its last block did not hold it. That block took a wave's time.
  Nanos own_time = op.ran.length();
  for (const Stretch& stretch : stretches) own_time -= stretch.when.length();
  for (; !stretches.empty(); stretches.pop_back()) {
    const auto wave = std::chrono::duration_cast<Nanos>(own_time / own.waves);
    const Time placed = op.probe ? op.probe->last_placed : op.ran.end - wave;
    if (stretches.back().when.end <= std::min(placed + wave / 4 + jitter, op.ran.end - Nanos(1))) break;
    own_time += stretches.back().when.length();
  }
  return stretches;
}

}  // namespace gpuwait
