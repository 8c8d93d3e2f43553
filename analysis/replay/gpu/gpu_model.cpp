#include "analysis/replay/gpu/gpu_model.hpp"

#include <algorithm>

#include "analysis/tolerances.hpp"

namespace gpuwait {

std::size_t GpuModel::add_context() {
  contexts_.emplace_back();
  return contexts_.size() - 1;
}

GpuModel::Place GpuModel::add_pool(std::size_t context, const DeviceLimits& limits) {
  contexts_[context].pools.emplace_back(limits, constants_->kernel_limit.value, constants_->spread.value);
  return {context, contexts_[context].pools.size() - 1};
}

void GpuModel::pass_time(Time now) {
  if (current_ && now > turn_began_)
    contexts_[*current_].clock += (now - std::max(now_, turn_began_)) / slowdown_;
  now_ = now;
}

// A context keeps the GPU until the end of a slice in which another waits, or until it has no work. It does
// not lose it in the gap between two of its queued kernels.
Time GpuModel::end_of_turn() const {
  const Context& context = contexts_[*current_];
  if (context.kernels == kernels_) return Time::max();
  if (context.kernels == 0) return std::max(now_, idle_since_ + jitter);
  const Nanos slice = constants_->slice.value;
  const Time first = turn_began_ + slice + constants_->first_slice_gain;
  return now_ <= first ? first : first + (now_ - first + slice - Nanos(1)) / slice * slice;
}

void GpuModel::switch_context() {
  const Time free = contexts_[*current_].kernels == 0 ? idle_since_ : now_;
  do {
    current_ = (*current_ + 1) % contexts_.size();
  } while (contexts_[*current_].kernels == 0);
  turn_began_ = std::max(now_, free + constants_->switch_cost.value);
}

void GpuModel::find_next_event() {
  const Context& context = contexts_[*current_];
  std::size_t running = 0;
  Time next = Time::max();
  for (const SmPool& pool : context.pools) {
    running += pool.running();
    next = std::min(next, pool.next_event());
  }
  slowdown_ = shares_bandwidth_ && running > 1 ? 2 : 1;
  if (next != Time::max()) next = std::max(now_, turn_began_) + (next - context.clock) * slowdown_;
  next_event_ = std::min(next, end_of_turn());
}

void GpuModel::add(Place place, const Grid& grid, Time now) {
  pass_time(now);
  if (!current_) {
    current_ = place.context;
    const Nanos slice = constants_->slice.value;
    const Nanos since = earlier_switch_ ? now - *earlier_switch_ - constants_->switch_cost.value : Nanos{};
    turn_began_ = now - ((since % slice + slice) % slice);
  }
  Context& context = contexts_[place.context];
  context.pools[place.pool].add(grid, context.clock);
  ++context.kernels;
  was_shared_ = ++kernels_ > 1 || was_shared_;
  find_next_event();
}

void GpuModel::advance(Time now, std::vector<std::uint32_t>& ended) {
  pass_time(now);
  Context& context = contexts_[*current_];
  const std::size_t before = ended.size();
  for (SmPool& pool : context.pools) {
    if (now >= turn_began_ && pool.next_event() <= context.clock) pool.advance(context.clock, ended);
  }
  context.kernels -= ended.size() - before;
  kernels_ -= ended.size() - before;
  if (ended.size() > before) idle_since_ = now;
  if (end_of_turn() <= now) switch_context();
  find_next_event();
}

}  // namespace gpuwait
