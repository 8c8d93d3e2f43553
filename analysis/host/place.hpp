#pragma once

#include "trace/reason.hpp"
#include "trace/sample.hpp"

namespace gpuwait {

// A stretch of a thread's time whose reason the trace states.
struct Mark {
  Interval when;
  Reason reason = Reason::unknown;
};

// A place in a program. Any part can be absent.
struct Place {
  Maybe<NameId> what;             // a library call, a framework's op, a system call, a CUDA call or a kernel
  Maybe<NameId> site;             // around that: the innermost Python frame of the user's own, or a range
  bool site_is_numbered = false;  // a range whose name stands for all that differ from it only in numbers
  bool in_cudnn_search = false;
  Maybe<ProcessId> process;  // of a kernel that holds the job up

  // From samples. These two say more than `site` and `what`.
  Maybe<CodeId> line;
  Maybe<CodeId> callee;
  ThreadState sleep = ThreadState::unknown;  // of a thread that is `blocked`
  Maybe<CodeId> innermost;                   // the function that was running, of those that tell something

  auto operator<=>(const Place&) const = default;
};

}  // namespace gpuwait
