#include "scenarios/scenario.hpp"

#include <algorithm>

namespace gpuwait {

bool TaskSpec::records(const std::string& event) const {
  const EventStep record{.use = EventStep::Use::record, .event = event};
  return std::ranges::any_of(steps, [&](const Step& step) {
    return step.as<EventStep>() != nullptr && *step.as<EventStep>() == record;
  });
}

const ProcessSpec& Mix::process_of(const TaskSpec& task) const {
  return *std::ranges::find(processes, task.process, &ProcessSpec::name);
}

int Mix::thread_count() const {
  int count = 0;
  for (const TaskSpec& task : tasks) count += task.copies * process_of(task).copies;
  return count;
}

}  // namespace gpuwait
