#include "analysis/replay/gpu/sm_pool.hpp"

#include <algorithm>

namespace gpuwait {
namespace {

// Blocks that end at different times do so in this many steps.
constexpr std::int64_t spread_steps = 6;

}  // namespace

SmPool::SmPool(const DeviceLimits& limits, std::size_t kernel_limit, double spread)
    : limits_(limits), kernel_limit_(kernel_limit), spread_(spread), groups_{{.sms = limits.sms}} {}

// Until the next event, each block of the first kernel in the queue is followed by another in its place.
void SmPool::skip_waves(Time now) {
  if (queue_.empty()) return;
  Kernel& first = kernels_[queue_.back()];
  const Nanos period = first.grid.block_time;
  for (Group& group : groups_) {
    for (Resident& each : group.residents) {
      if (each.kernel != queue_.back() || each.end >= now) continue;
      const std::int64_t waves = (now - each.end + period - Nanos(1)) / period;
      each.end += waves * period;
      first.left -= waves * each.per_sm * group.sms;
    }
  }
}

void SmPool::find_next_event() {
  next_event_ = Time::max();
  Nanos repeating{};
  if (!queue_.empty() && kernels_[queue_.back()].resident > 0) {
    const Kernel& first = kernels_[queue_.back()];
    repeating = (first.left - 1) / first.resident * first.grid.block_time;
  }
  for (const Group& group : groups_) {
    for (const Resident& each : group.residents) {
      const bool repeats = !queue_.empty() && each.kernel == queue_.back();
      next_event_ = std::min(next_event_, repeats ? each.end + repeating : each.end);
    }
  }
}

void SmPool::cut(std::size_t group, std::int64_t sms) {
  if (sms >= groups_[group].sms) return;
  Group rest = groups_[group];
  rest.sms -= sms;
  groups_[group].sms = sms;
  groups_.insert(groups_.begin() + static_cast<std::ptrdiff_t>(group) + 1, std::move(rest));
}

// The blocks of a wave start together, and drift apart. That matters only once another kernel wants their
// places. The kernel keeps its time all the same: it ends with its slowest block, which makes up for the
// others.
void SmPool::spread_out(Slot slot, Time now) {
  Kernel& kernel = kernels_[slot];
  const auto step = std::chrono::duration_cast<Nanos>(kernel.grid.block_time * spread_ / spread_steps);
  if (kernel.resident == 0 || step == Nanos{} || std::exchange(kernel.is_spread, true)) return;
  const std::int64_t sms_in_step = (limits_.sms + spread_steps - 1) / spread_steps;
  const std::int64_t in_last_wave = ((kernel.left - 1) % kernel.resident) + 1;
  const std::int64_t last_step = ((in_last_wave * limits_.sms) - 1) / kernel.resident / sms_in_step;
  kernel.last_block_extra = step * spread_steps * 3 / 4;
  std::int64_t sm = 0;
  for (std::size_t i = 0; i < groups_.size(); sm += groups_[i++].sms) {
    cut(i, sms_in_step - (sm % sms_in_step));
    for (Resident& each : groups_[i].residents) {
      if (each.kernel == slot)
        each.end = std::max(now, each.end + (sm / sms_in_step - last_step) * step - kernel.last_block_extra);
    }
  }
}

void SmPool::add(const Grid& grid, Time now) {
  skip_waves(now);
  if (!queue_.empty()) spread_out(queue_.back(), now);
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<Slot>(kernels_.size()));
    kernels_.emplace_back();
  }
  const Slot slot = free_slots_.back();
  free_slots_.pop_back();
  kernels_[slot] = {.grid = grid, .left = grid.blocks};
  queue_.insert(std::ranges::lower_bound(queue_, grid.priority, std::greater{},
                                         [&](Slot other) { return kernels_[other].grid.priority; }),
                slot);
  dispatch(now);
}

void SmPool::advance(Time now, std::vector<std::uint32_t>& ended) {
  skip_waves(now);
  for (Group& group : groups_) {
    std::erase_if(group.residents, [&](const Resident& each) {
      if (each.end > now) return false;
      Kernel& kernel = kernels_[each.kernel];
      group.load.add(kernel.grid.block, -each.per_sm);
      kernel.resident -= each.per_sm * group.sms;
      if (kernel.resident == 0 && kernel.left == 0) {
        ended.push_back(kernel.grid.id);
        free_slots_.push_back(each.kernel);
        --running_;
      }
      return true;
    });
  }
  merge_empty_groups();
  dispatch(now);
}

void SmPool::merge_empty_groups() {
  const auto is_empty = [](const Group& group) { return group.residents.empty(); };
  const auto first = std::ranges::find_if(groups_, is_empty);
  if (first == groups_.end()) return;
  for (auto other = first + 1; other != groups_.end(); ++other)
    first->sms += is_empty(*other) ? other->sms : 0;
  groups_.erase(std::remove_if(first + 1, groups_.end(), is_empty), groups_.end());
}

void SmPool::dispatch(Time now) {
  for (; !queue_.empty(); queue_.pop_back()) {
    if (!kernels_[queue_.back()].has_started && running_ >= kernel_limit_) break;
    place(queue_.back(), now);
    if (kernels_[queue_.back()].left == 0) continue;
    if (queue_.size() > 1) spread_out(queue_.back(), now);
    break;
  }
  find_next_event();
}

void SmPool::fill(Group& group, Slot slot, std::int64_t per_sm, Time end) {
  if (per_sm == 0) return;
  Kernel& kernel = kernels_[slot];
  if (group.residents.empty()) group.split = kernel.grid.split.sets;
  if (!group.residents.empty() && group.residents.back().kernel == slot &&
      group.residents.back().end == end) {
    group.residents.back().per_sm += per_sm;
  } else {
    group.residents.push_back({slot, per_sm, end});
  }
  group.load.add(kernel.grid.block, per_sm);
  group.room -= per_sm;
  kernel.left -= per_sm * group.sms;
  kernel.resident += per_sm * group.sms;
}

// Breadth first: no SM gets a second block while another has room for a first.
void SmPool::place(Slot slot, Time now) {
  Kernel& kernel = kernels_[slot];
  const Grid& grid = kernel.grid;
  std::int64_t room = 0;
  for (Group& group : groups_) {
    if (group.residents.empty()) {
      group.room = grid.block.per_sm;
    } else {
      group.room = grid.split.needs <= group.split ? room_beside(group.load, grid.block, limits_) : 0;
    }
    room += group.room * group.sms;
  }
  if (room == 0 || (grid.cooperative && room < kernel.left && running_ > 0 && !kernel.has_started)) return;
  Time end = now + grid.block_time + (room >= kernel.left ? kernel.last_block_extra : Nanos{});
  if (!std::exchange(kernel.has_started, true)) {
    ++running_;
    end += grid.first_wave_extra;
  }
  while (kernel.left > 0) {
    std::int64_t sms_with_room = 0;
    for (const Group& group : groups_) sms_with_room += group.room > 0 ? group.sms : 0;
    if (sms_with_room == 0) return;
    const std::int64_t each = kernel.left / sms_with_room;
    if (each == 0) break;
    for (Group& group : groups_) fill(group, slot, std::min(each, group.room), end);
  }
  while (kernel.left > 0) {
    const auto roomiest =
        static_cast<std::size_t>(std::ranges::max_element(groups_, {}, &Group::room) - groups_.begin());
    cut(roomiest, kernel.left);
    fill(groups_[roomiest], slot, 1, end);
    groups_[roomiest].room = 0;
  }
}

}  // namespace gpuwait
