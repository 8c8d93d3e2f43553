#pragma once

#include <optional>

#include "collectors/host/process_memory.hpp"

namespace gpuwait::host {

// Where the fields that the sampler reads lie in CPython's structures, in bytes. Each is named after its
// field.
struct PythonLayout {
  int minor = 0;
  // In the runtime.
  Address interpreters_head = 0;
  // In an interpreter. The GIL lies in the runtime before 3.12, and from then on the interpreter points to
  // it.
  Address interpreter_next = 0;
  Address threads_head = 0;
  Address collecting = 0;
  Address gil = 0;
  // In a thread's state. 3.10 has only the pthread_t. In 3.11 and 3.12 `frame` leads to a _PyCFrame.
  Address thread_next = 0;
  Address thread_id = 0;
  Address frame = 0;
  std::optional<Address> cframe_current;
  // In a frame. 3.10 has the number of an instruction, and later versions its address.
  Address previous = 0;
  Address code = 0;
  Address instruction = 0;
  std::optional<Address> owner;  // where there are frames that only mark an entry from C
  std::optional<Address> state;  // where frames are objects, which outlast their calls
  // In a code object.
  Address filename = 0;
  Address qualname = 0;
  Address linetable = 0;
  Address firstlineno = 0;
  Address bytecode = 0;
  // The size of an ASCII string's head.
  Address ascii_size = 0;
};

// Absent for a version other than 3.10 to 3.14, and for a free-threaded build. Throws TornRead.
std::optional<PythonLayout> python_layout(int minor, Address runtime, ProcessMemory& memory);

}  // namespace gpuwait::host
