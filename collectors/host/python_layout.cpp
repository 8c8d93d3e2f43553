#include "collectors/host/python_layout.hpp"

namespace gpuwait::host {
namespace {

// The numbers are offsetof() in each version's headers, on 64-bit Linux.
constexpr PythonLayout python_3_10{.minor = 10,
                                   .interpreters_head = 32,
                                   .interpreter_next = 0,
                                   .threads_head = 8,
                                   .collecting = 816,
                                   .gil = 352,
                                   .thread_next = 8,
                                   .thread_id = 176,
                                   .frame = 24,
                                   .previous = 24,
                                   .code = 32,
                                   .instruction = 96,
                                   .state = 108,
                                   .filename = 104,
                                   .qualname = 112,
                                   .linetable = 120,
                                   .firstlineno = 40,
                                   .ascii_size = 48};
constexpr PythonLayout python_3_11{.minor = 11,
                                   .interpreters_head = 40,
                                   .interpreter_next = 0,
                                   .threads_head = 16,
                                   .collecting = 848,
                                   .gil = 360,
                                   .thread_next = 8,
                                   .thread_id = 160,
                                   .frame = 56,
                                   .cframe_current = 8,
                                   .previous = 48,
                                   .code = 32,
                                   .instruction = 56,
                                   .filename = 112,
                                   .qualname = 128,
                                   .linetable = 136,
                                   .firstlineno = 72,
                                   .bytecode = 184,
                                   .ascii_size = 48};
constexpr PythonLayout python_3_12{.minor = 12,
                                   .interpreters_head = 40,
                                   .interpreter_next = 0,
                                   .threads_head = 72,
                                   .collecting = 312,
                                   .gil = 384,
                                   .thread_next = 8,
                                   .thread_id = 144,
                                   .frame = 56,
                                   .cframe_current = 0,
                                   .previous = 8,
                                   .code = 0,
                                   .instruction = 56,
                                   .owner = 70,
                                   .filename = 112,
                                   .qualname = 128,
                                   .linetable = 136,
                                   .firstlineno = 68,
                                   .bytecode = 192,
                                   .ascii_size = 40};

// From 3.13 on the runtime begins with _Py_DebugOffsets, a table of offsets, whose own order is each
// version's.
std::optional<PythonLayout> described_layout(int minor, Address runtime, ProcessMemory& memory) {
  const auto entry = [&](Address in_3_13, Address in_3_14) {
    return memory.at(runtime + (minor == 13 ? in_3_13 : in_3_14));
  };
  const bool is_described =
      memory.at<std::array<char, 8>>(runtime) == std::array{'x', 'd', 'e', 'b', 'u', 'g', 'p', 'y'};
  const bool is_free_threaded = entry(16, 16) != 0;
  if (!is_described || is_free_threaded) return std::nullopt;
  return PythonLayout{.minor = minor,
                      .interpreters_head = entry(40, 40),
                      .interpreter_next = entry(64, 64),
                      .threads_head = entry(72, 72),
                      .collecting = entry(80, 88) + entry(576, 656),
                      .gil = entry(112, 120),
                      .thread_next = entry(168, 192),
                      .thread_id = entry(200, 224),
                      .frame = entry(184, 208),
                      .previous = entry(232, 256),
                      .code = entry(240, 264),
                      .instruction = entry(248, 272),
                      .owner = entry(264, 288),
                      .filename = entry(280, 320),
                      .qualname = entry(296, 336),
                      .linetable = entry(304, 344),
                      .firstlineno = entry(312, 352),
                      .bytecode = entry(344, 384),
                      .ascii_size = entry(560, 640)};
}

}  // namespace

std::optional<PythonLayout> python_layout(int minor, Address runtime, ProcessMemory& memory) {
  if (minor == 10) return python_3_10;
  if (minor == 11) return python_3_11;
  if (minor == 12) return python_3_12;
  return minor == 13 || minor == 14 ? described_layout(minor, runtime, memory) : std::nullopt;
}

}  // namespace gpuwait::host
