#pragma once

#include <map>
#include <string>

#include "os/time.hpp"
#include "trace/reason.hpp"
#include "watch/pid.hpp"

namespace gpuwait {

// What a slow job is slow by.
struct SlowCause {
  std::string text;  // "gc in train.py:90 body"
  Nanos time{};
  bool is_on_top = false;  // usual jobs spend time on it too, and `time` is what this one spent more
  Reason reason = Reason::unknown;
  Nanos elsewhere{};                  // the part of `time` that is not in the place that `text` names
  bool may_wait_for_another = false;  // process, as a rank does in a collective
  Time end;
};

// A job that has ended.
struct SeenJob {
  PidAndThread thread;
  Interval when;
  Interval open;  // its range, on the host
  Nanos time{};
  Nanos usual{};
  Nanos over = Nanos::max();
  std::map<Reason, Nanos> reasons;  // only of a slow one, unless all are wanted
  Nanos stalled{};                  // by the recording
  bool is_start_up = false;         // then it has only its times
  bool begins_loop = false;
  bool is_slow = false;
  bool is_recordings_fault = false;  // it would not have been slow without the recording's own stalls
  bool may_have_idled = false;       // nor without a sleep that may have been a wait for a request
  bool is_cut = false;               // it began before the window, and only its range is known
  std::string name;                  // of its range
  SlowCause cause;
  std::string process;  // where there are several
};

}  // namespace gpuwait
