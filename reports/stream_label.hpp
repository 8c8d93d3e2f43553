#pragma once

#include <string>

#include "trace/trace.hpp"

namespace gpuwait {

// Tells a stream from the others of its process: "urgent, priority -5", with its GPU if there are several.
inline std::string stream_label(const Trace& trace, const Stream& stream) {
  std::string label = stream.name.empty() ? "stream" : stream.name;
  if (stream.priority.value_or(0) != 0) label += ", priority " + std::to_string(*stream.priority);
  if (trace.devices.size() > 1) label += ", GPU " + std::to_string(trace.devices[stream.device].ordinal);
  return label;
}

}  // namespace gpuwait
