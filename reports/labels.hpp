#pragma once

#include <string>

#include "trace/trace.hpp"

// What timelines and figures call a process or a stream.
namespace gpuwait {

// An imported trace may know a process by its id alone: "process 1234".
inline std::string process_label(const Process& process) {
  return process.pid && process.name == std::to_string(*process.pid) ? "process " + process.name
                                                                     : process.name;
}

// "urgent, priority -5", or "stream 7".
inline std::string stream_label(const Stream& stream) {
  const std::string name = stream.number ? "stream " + std::to_string(*stream.number) : stream.name;
  return stream.priority.value_or(0) == 0 ? name : name + ", priority " + std::to_string(*stream.priority);
}

// The same, with the stream's GPU if the trace has several.
inline std::string stream_label(const Trace& trace, const Stream& stream) {
  if (trace.devices.size() <= 1) return stream_label(stream);
  return stream_label(stream) + ", GPU " + std::to_string(trace.devices[stream.device].ordinal);
}

}  // namespace gpuwait
