#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "scenarios/plan/plan.hpp"
#include "text/error.hpp"
#include "text/spelling.hpp"

namespace gpuwait {
namespace {

using Tasks = std::vector<const TaskSpec*>;

[[noreturn]] void refuse_deadlock(const Step& step, std::string_view why) {
  throw InputError(fmt::format("{}: this {} {}", step.place, describe(step), why));
}

// For an event that the task does not record itself.
void check_recorder(const Step& step, const std::string& event, const Tasks& tasks) {
  int recorders = 0;
  std::vector<std::string> recorded;
  for (const TaskSpec* other : tasks) {
    if (other->records(event) && other->graph != GraphMode::none) {
      refuse_deadlock(
          step, fmt::format("would never end: task \"{}\" records it only inside its graph", other->name));
    }
    recorders += other->records(event) ? other->copies : 0;
    std::ranges::copy(other->recorded_events(), std::back_inserter(recorded));
  }
  if (recorders > 1)
    refuse_deadlock(step, "is ambiguous: several tasks or copies record that event; let only one");
  if (recorders == 1) return;
  refuse_deadlock(step,
                  fmt::format("would never end: no task of this process records it; {}",
                              near_miss(event, recorded) ? suggest(event, recorded)
                                                         : fmt::format("add {{ record = \"{}\" }}", event)));
}

// Walks one task's job as far as the other tasks' records allow.
class Walker {
 public:
  explicit Walker(const TaskSpec& task) : task_(&task), own_(task.recorded_events()) {}

  [[nodiscard]] const Step* stuck_at() const {
    return next_ < task_->steps.size() ? &task_->steps[next_] : nullptr;
  }

  bool advance(std::set<std::string>& recorded, const Tasks& tasks) {
    const std::size_t from = next_;
    for (; next_ < task_->steps.size(); ++next_) {
      const Step& step = task_->steps[next_];
      const auto* event = step.as<EventStep>();
      if (event == nullptr) continue;
      if (event->use == EventStep::Use::record) {
        recorded.insert(event->event);
        made_.insert(event->event);
      } else if (own_.contains(event->event)) {
        if (!made_.contains(event->event))
          refuse_deadlock(step, "would never end: the task records it only later; swap them");
      } else {
        if (checked_.insert(event->event).second) check_recorder(step, event->event, tasks);
        if (!recorded.contains(event->event)) break;
      }
    }
    return next_ > from;
  }

 private:
  const TaskSpec* task_;
  std::set<std::string> own_;
  std::set<std::string> made_;
  std::set<std::string> checked_;
  std::size_t next_ = 0;
};

void check_events(const Tasks& tasks) {
  std::vector<Walker> walkers;
  for (const TaskSpec* task : tasks) walkers.emplace_back(*task);
  std::set<std::string> recorded;
  for (bool moved = true; moved;) {
    moved = false;
    for (Walker& walker : walkers) moved |= walker.advance(recorded, tasks);
  }
  for (const Walker& walker : walkers) {
    if (const Step* step = walker.stuck_at()) {
      refuse_deadlock(
          *step, "would never end: tasks wait for each other's events in a cycle; record before waiting");
    }
  }
}

using LockOrder = std::map<std::string, std::set<std::string>>;

bool leads_to(const LockOrder& order, const std::string& from, const std::string& to,
              std::set<std::string>& seen) {
  if (from == to) return true;
  const auto inner = order.find(from);
  if (inner == order.end() || !seen.insert(from).second) return false;
  return std::ranges::any_of(inner->second,
                             [&](const std::string& next) { return leads_to(order, next, to, seen); });
}

void check_locks(const Tasks& tasks) {
  LockOrder order;
  for (const TaskSpec* task : tasks) {
    std::vector<std::string> held;
    for (const Step& step : task->steps) {
      const auto* lock = step.as<LockStep>();
      if (lock == nullptr) continue;
      if (!lock->take) {
        held.pop_back();
        continue;
      }
      if (std::set<std::string> seen; !held.empty() && leads_to(order, lock->lock, held.back(), seen)) {
        refuse_deadlock(
            step, fmt::format("inside lock \"{}\" closes a cycle and could wait for ever; take locks once "
                              "each, and in one order everywhere",
                              held.back()));
      }
      if (!held.empty()) order[held.back()].insert(lock->lock);
      held.push_back(lock->lock);
    }
  }
}

bool waits_for_whole_device(const Step& step) {
  if (const auto* sync = step.as<SyncStep>()) return sync->device;
  if (const auto* memory = step.as<AllocationStep>()) return !memory->bytes && !memory->async;
  return step.as<KernelStep>() != nullptr && step.as<KernelStep>()->cold;
}

void check_persistent_kernel(const Tasks& tasks) {
  const bool resident = std::ranges::any_of(tasks, [](const TaskSpec* task) {
    return std::ranges::any_of(task->steps,
                               [](const Step& step) { return step.is_kernel(KernelKind::persistent); });
  });
  if (!resident) return;
  for (const TaskSpec* task : tasks) {
    const auto step = std::ranges::find_if(task->steps, waits_for_whole_device);
    if (task->own_context || step == task->steps.end()) continue;
    refuse_deadlock(
        *step, "would never end: it waits for the persistent kernel to leave; move it to another process");
  }
}

}  // namespace

void check_for_deadlock(const Mix& mix) {
  for (const ProcessSpec& process : mix.processes) {
    Tasks tasks;
    for (const TaskSpec& task : mix.tasks) {
      if (task.process == process.name) tasks.push_back(&task);
    }
    check_events(tasks);
    check_locks(tasks);
    check_persistent_kernel(tasks);
  }
}

}  // namespace gpuwait
