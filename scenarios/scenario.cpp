#include "scenarios/scenario.hpp"

#include <algorithm>

namespace gpuwait {

std::set<std::string> TaskSpec::recorded_events() const {
  std::set<std::string> events;
  for (const Step& step : steps) {
    const auto* event = step.as<EventStep>();
    if (event != nullptr && event->use == EventStep::Use::record) events.insert(event->event);
  }
  return events;
}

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
