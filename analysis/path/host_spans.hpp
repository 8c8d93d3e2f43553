#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/jobs/thread_groups.hpp"
#include "analysis/reason.hpp"

namespace gpuwait {

// A stretch of a thread's time whose reason the trace states: `input`, `compile` or `profiler`.
struct Mark {
  Interval when;
  Reason reason = Reason::unknown;
};

// A place in a program. Either part can be absent.
struct Place {
  Maybe<NameId> what;             // a library call, a framework's op, a system call, a CUDA call or a kernel
  Maybe<NameId> site;             // around that: the innermost Python frame of the user's own, or a range
  bool site_is_numbered = false;  // a range whose name stands for all that differ from it only in numbers
  Maybe<ProcessId> process;       // of a kernel that holds the job up

  auto operator<=>(const Place&) const = default;
};

// What each thread was inside of at any time, from the trace's ranges, frames and overheads. Each lookup
// takes O(log n) and the depth of the stack.
class HostSpans {
 public:
  explicit HostSpans(const Trace& trace);

  // In order and without overlap. They are not cut to `when`.
  [[nodiscard]] std::span<const Mark> marks_in(ThreadKey thread, Interval when) const;

  // Of the spans that cover at least half of `when`. `call` is the CUDA call that fills it, if any.
  [[nodiscard]] Place place_of(ThreadKey thread, Interval when, Reason reason, Maybe<NameId> call) const;

 private:
  // From the least telling as a site to the most.
  enum class Kind : std::uint8_t {
    system_call,
    framework_op,
    runtime_frame,
    range,
    library_frame,
    user_frame
  };
  struct Span {
    Interval when;
    NameId name{};
    Kind kind = Kind::range;
    std::optional<Reason> reason;
    Maybe<std::uint32_t> parent;
  };
  struct Thread {
    std::vector<Span> spans;  // by start, the outer first
    std::vector<Mark> marks;
  };

  static void arrange(Thread& thread);

  std::map<ThreadKey, Thread> threads_;
  std::map<NameId, NameId> numbered_;  // the name that stands for each of a family of several ranges
};

}  // namespace gpuwait
