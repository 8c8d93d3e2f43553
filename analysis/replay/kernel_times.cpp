#include "analysis/replay/kernel_times.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/stats/statistics.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

// Goes through one GPU's kernels in order, and shares each stretch out among those that ran in it.
class ShareSweep {
 public:
  ShareSweep(const Analysis& analysis, Workload& workload, std::vector<bool>& was_alone)
      : index_(analysis.index()), trace_(analysis.trace()), workload_(workload), was_alone_(was_alone) {}

  void add(std::size_t work) {
    const Op& op = *workload_.works[work].op;
    finish(op.ran.start);
    Running added{work, &op, sliced_context_of(index_, op), trace_.priority_of(op).value_or(0), op.ran.end};
    pass(op.ran.start, added.context);
    if (const std::optional<Footprint>& footprint = workload_.footprint_of(trace_, op)) {
      const Stream& stream = trace_.streams[op.stream];
      const double waves =
          blocks_of(trace_.shapes[*op.shape]) / footprint->block.per_sm / sms_of(trace_, stream);
      added.last_part = waves - std::ceil(waves) + 1;
      added.last_wave -= std::chrono::duration_cast<Nanos>(op.ran.length() / std::ceil(waves));
      added.has_waves = waves > 1;
    }
    // Those of one wave have their places, and the others come in the order in which they get what is left.
    const auto order = [](const Running& each) { return std::pair(each.has_waves, each.priority); };
    running_.insert(std::ranges::upper_bound(running_, order(added), {}, order), added);
    // No GPU runs more, so a trace that shows more must not cost more.
    if (running_.size() > 2 * resident_kernels) running_.pop_back();
  }

  void finish(Time until) {
    while (!running_.empty()) {
      const auto first =
          std::ranges::min_element(running_, {}, [](const Running& each) { return each.op->ran.end; });
      if (first->op->ran.end > until) return;
      pass(first->op->ran.end, first->context);
      if (const auto length = static_cast<double>(first->op->ran.length().count()); length > 0) {
        workload_.works[first->work].own_share = static_cast<float>(1 - (first->lost / length));
        workload_.works[first->work].shared_share =
            static_cast<float>(1 - ((first->lost + first->slowed) / length));
      }
      was_alone_[first->work] = first->lost == 0 && first->slowed == 0;
      running_.erase(first);
    }
  }

 private:
  using Context = std::optional<ContextKey>;
  struct Running {
    std::size_t work = 0;
    const Op* op = nullptr;
    Context context;
    int priority = 0;
    Time last_wave;
    double last_part = 0;  // of the SMs, which its last wave takes
    bool has_waves = false;
    double lost = 0;    // to other contexts' turns, and to others' blocks
    double slowed = 0;  // what it would have lost as well, at half its speed
  };

  // A kernel's start or end shows that its context had the GPU at that moment.
  [[nodiscard]] double turn_share(const Context& own, const Context& next, Nanos length) const {
    const Constants& constants = workload_.constants;
    std::vector<Context> contexts;
    for (const Running& each : running_) {
      if (each.context != own && std::ranges::count(contexts, each.context) == 0)
        contexts.push_back(each.context);
    }
    const double switching = std::chrono::duration<double>(constants.switch_cost.value) / length;
    if (contexts.empty())
      return std::max(1 - (switching * ((last_ != own ? 1 : 0) + (next != own ? 1 : 0))), 0.0);
    if (last_ == next && length < constants.slice.value) return own == next ? 1 : 0;
    const double useful = std::chrono::duration<double>(constants.slice.value) /
                          (constants.slice.value + constants.switch_cost.value);
    return useful / static_cast<double>(contexts.size() + 1);
  }

  void pass(Time until, const Context& next) {
    const Nanos length = until - now_;
    for (auto each = running_.begin(); length > Nanos{} && each != running_.end(); ++each) {
      double taken = 0;
      bool has_company = false;
      for (auto other = running_.begin(); other != running_.end(); ++other) {
        if (other->context != each->context || other->op->stream == each->op->stream) continue;
        has_company = true;
        if (other > each ||
            trace_.streams[other->op->stream].partition != trace_.streams[each->op->stream].partition)
          continue;
        // A later kernel of the same priority starts only once this one has placed its last block.
        if (other->op->ran.start > each->op->ran.start && other->priority >= each->priority &&
            trace_.priority_of(*other->op) &&
            each->op->ran.end - other->op->ran.start < 2 * (each->op->ran.end - each->last_wave))
          continue;
        const double last =
            std::clamp(std::chrono::duration<double>(until - other->last_wave) / length, 0.0, 1.0);
        taken += other->has_waves ? 1 - (last * (1 - other->last_part)) : other->last_part;
      }
      const double share = turn_share(each->context, next, length) *
                           (each->has_waves && now_ < each->last_wave ? std::max(1 - taken, 0.0) : 1);
      each->lost += static_cast<double>(length.count()) * (1 - share);
      if (has_company) each->slowed += static_cast<double>(length.count()) * share / 2;
    }
    std::tie(now_, last_) = std::tie(until, next);
  }

  const TraceIndex& index_;
  const Trace& trace_;
  Workload& workload_;
  std::vector<bool>& was_alone_;
  std::vector<Running> running_;
  Time now_;
  Context last_;
};

// A kernel that others slowed down takes as long, once alone, as its like did.
void estimate_solo_times(Workload& workload, const std::vector<bool>& was_alone) {
  constexpr std::size_t enough = 3;
  const auto key_of = [](const Op& op) { return std::tuple(op.name, op.shape, op.stream); };
  std::map<decltype(key_of({})), std::vector<Nanos>> alone;
  for (std::size_t i = 0; i < workload.works.size(); ++i) {
    if (!was_alone[i] && workload.works[i].engine == Workload::Engine::sms)
      alone[key_of(*workload.works[i].op)];
  }
  for (std::size_t i = 0; i < workload.works.size() && !alone.empty(); ++i) {
    const auto like = was_alone[i] ? alone.find(key_of(*workload.works[i].op)) : alone.end();
    if (like != alone.end()) like->second.push_back(workload.works[i].op->ran.length());
  }
  // Kernels of one name and shape may still differ in their data, so only a slow one of those counts.
  for (auto& [key, times] : alone)
    times = times.size() < enough ? std::vector<Nanos>() : std::vector{quantile_of(times, 900)};
  for (std::size_t i = 0; i < workload.works.size(); ++i) {
    Workload::Work& work = workload.works[i];
    work.solo_share = work.own_share;
    if (was_alone[i] || work.engine != Workload::Engine::sms || work.op->ran.length() == Nanos{}) continue;
    for (const Nanos time : alone[key_of(*work.op)])
      work.solo_share = std::min(work.own_share, std::chrono::duration<float>(time) / work.op->ran.length());
  }
}

}  // namespace

std::optional<ContextKey> sliced_context_of(const TraceIndex& index, const Op& op) {
  const ContextKey context = index.context_of(op);
  return index.is_mps_client(context.process) ? std::nullopt : std::optional(context);
}

void estimate_kernel_times(const Analysis& analysis, Workload& workload) {
  const Trace& trace = analysis.trace();
  std::vector<bool> was_alone(workload.works.size());
  std::map<DeviceId, ShareSweep> sweeps;
  for (std::size_t i = 0; i < workload.works.size(); ++i) {
    if (workload.works[i].engine == Workload::Engine::sms)
      sweeps.try_emplace(trace.streams[workload.works[i].op->stream].device, analysis, workload, was_alone)
          .first->second.add(i);
  }
  for (auto& [device, sweep] : sweeps) sweep.finish(Time::max());
  estimate_solo_times(workload, was_alone);
}

}  // namespace gpuwait
