#include "analysis/waits/slow_ops.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

// Slower than this is slow, and runs alone that differ by more do not agree.
Nanos with_margin(Nanos time) { return time + time / 5; }

// Fewer can be warm-ups with other arguments, so they count only if they outnumber the other runs.
constexpr std::size_t enough_runs_alone = 3;

struct Run {
  Nanos executing{};
  const Op* op = nullptr;
  const Op* beside = nullptr;
};

struct Group {
  std::vector<Nanos> alone;
  bool never_alone = false;  // its task overlaps its own ops, so only the shortest may have run by themselves
  std::map<std::optional<TrialId>, std::vector<Run>> shared;
};

Nanos overlap_of(const Op& a, const Op& b) {
  return std::min(a.ran.end, b.ran.end) - std::max(a.ran.start, b.ran.start);
}

// For each of a device's ops, one of another stream that overlaps it much. Kernels meet kernels, and copies
// copies.
std::vector<const Op*> neighbours_in(const DeviceWork& work) {
  std::vector<const Op*> beside(work.ops.size());
  const auto offer = [&](std::size_t i, const Op& other) {
    const Op& op = *work.ops[i];
    if (overlap_of(op, other) > (beside[i] == nullptr ? Nanos{} : overlap_of(op, *beside[i])))
      beside[i] = &other;
  };
  std::map<bool, std::size_t> last_to_end;
  for (std::size_t i = 0; i < work.ops.size(); ++i) {
    const Op& op = *work.ops[i];
    std::size_t& last = last_to_end.try_emplace(op.kind == OpKind::copy, i).first->second;
    if (work.ops[last]->stream != op.stream) {
      offer(i, *work.ops[last]);
      offer(last, op);
    }
    if (op.ran.end > work.ops[last]->ran.end) last = i;
  }
  return beside;
}

std::optional<SlowOps> slow_among(std::vector<Run> runs, const std::vector<Nanos>& alone) {
  const Nanos usual = alone[alone.size() / 2];
  const Nanos limit = std::max(with_margin(alone[alone.size() * 9 / 10]), usual + ordinary_start);
  // A neighbour cannot have cost it more time than they shared.
  std::erase_if(runs, [&](const Run& run) {
    return run.executing <= limit || overlap_of(*run.op, *run.beside) < (run.executing - usual) / 2;
  });
  if (runs.empty()) return std::nullopt;
  std::ranges::stable_sort(runs, {}, &Run::executing);
  SlowOps slow{runs.back().op, runs.back().beside, std::ssize(runs), runs[runs.size() / 2].executing,
               usual,          std::ssize(alone)};
  for (const Run& run : runs) slow.lost += run.executing - usual;
  return slow;
}

void add_slow_ops(Group& group, std::vector<SlowOps>& found) {
  std::vector<Nanos>& alone = group.alone;
  std::ranges::sort(alone);
  if (group.never_alone || alone.empty() ||
      alone[alone.size() * 9 / 10] > with_margin(alone[alone.size() / 10]))
    return;
  for (auto& [trial, runs] : group.shared) {
    if (alone.size() < enough_runs_alone && alone.size() <= runs.size()) continue;
    if (const std::optional<SlowOps> slow = slow_among(std::move(runs), alone)) found.push_back(*slow);
  }
}

}  // namespace

std::vector<SlowOps> find_slow_ops(const TraceIndex& index, const std::function<bool(const Op&)>& filter) {
  const Trace& trace = index.trace();
  // A scenario's kernels of one name do whatever their task and step say.
  using Key = std::tuple<DeviceId, std::string_view, std::optional<Shape>, std::optional<std::int64_t>,
                         std::optional<bool>, std::optional<TaskId>, std::optional<NameId>>;
  std::map<Key, Group> groups;
  for (const DeviceWork& work : index.device_work()) {
    const std::vector<const Op*> beside = neighbours_in(work);
    for (std::size_t i = 0; i < work.ops.size(); ++i) {
      const Op& op = *work.ops[i];
      const std::optional<Nanos> executing = index.executing(op);
      // Beside another context's kernel it is off the GPU, which is a wait and not slowness.
      if (!executing || *executing != op.ran.length()) continue;
      const std::optional<TaskId> task = op.task ? trace.tasks[*op.task].alone.value_or(*op.task) : op.task;
      Group& group = groups[{work.device, trace.names[op.name],
                             op.shape ? std::optional(trace.shapes[*op.shape]) : std::nullopt, op.bytes,
                             op.pageable, task, op.step}];
      if (beside[i] == nullptr) {
        group.alone.push_back(*executing);
      } else if (work.trial && trace.trials[*work.trial].alone) {
        group.never_alone = true;
      } else if (filter(op)) {
        group.shared[work.trial].push_back({*executing, &op, beside[i]});
      }
    }
  }
  std::vector<SlowOps> found;
  for (auto& [key, group] : groups) add_slow_ops(group, found);
  return found;
}

}  // namespace gpuwait
