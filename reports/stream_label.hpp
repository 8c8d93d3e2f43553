#pragma once

#include <string>

#include "trace/trace.hpp"

namespace gpuwait {

// Tells a stream from the others of its process: "urgent, priority -5", with its GPU if there are several.
inline std::string stream_label(const Trace& trace, const Stream& stream) {
  const bool is_number = stream.name.find_first_not_of("0123456789") == std::string::npos;
  std::string label = (is_number ? "stream " : "") + stream.name;
  if (stream.priority.value_or(0) != 0) label += ", priority " + std::to_string(*stream.priority);
  if (trace.devices.size() > 1) label += ", GPU " + std::to_string(trace.devices[stream.device].ordinal);
  return label;
}

}  // namespace gpuwait
