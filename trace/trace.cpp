#include "trace/trace.hpp"

namespace gpuwait {

std::string label_of(const Point& point) {
  std::string label;
  for (const Parameter& parameter : point.parameters) {
    if (parameter.value.empty()) continue;
    if (!label.empty()) label += ' ';
    label += parameter.name + '=' + parameter.value;
  }
  return label;
}

}  // namespace gpuwait
