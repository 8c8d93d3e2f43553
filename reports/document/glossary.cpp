#include "reports/document/glossary.hpp"

namespace gpuwait {

std::string_view meaning_of(Metric metric) {
  switch (metric) {
    case Metric::start_latency:
      return "from a job's release to the start of its first op";
    case Metric::release_lag:
      return "from a job's release to its first launch call";
    case Metric::launch_latency:
      return "from the launch call to the start on the GPU";
    case Metric::head_latency:
      return "from when an op is launched and first in its stream to its start";
    case Metric::response:
      return "from a job's release to the end of its last op";
    case Metric::completion:
      return "from a job's release until the host sees it end";
    case Metric::cpu_time:
      return "the CPU time that a job's thread spent on it";
    case Metric::call_time:
      return "the length of the call on the host";
    case Metric::duration:
      return "from an op's start to its end, as profilers show it";
    case Metric::executing:
      return "the part of an op's duration that it spent on the GPU";
    case Metric::slowdown:
      return "the median response, over that of the same task alone";
    case Metric::throughput:
      return "finished jobs a second";
    case Metric::bandwidth:
      return "bytes copied a second";
    case Metric::concurrency:
      return "how many streams executed at once, on average, while any did";
    case Metric::serialization:
      return "0 if streams that held work ran together, 1 if one at a time; a contest is a stretch in which "
             "several held work";
    case Metric::slice_length:
      return "the length of a process's turn on the GPU";
    case Metric::switch_cost:
      return "from the end of one turn to the start of the next";
    case Metric::gpu_share:
      return "a process's part of all turns";
    case Metric::clock_disagreement:
      return "the distance between a kernel's start by CUPTI and by its probes";
    case Metric::wait:
      return "the time waited for a cause";
    case Metric::wait_share:
      return "a cause's part of all waiting";
    case Metric::job_time:
      return "from a job's release, or the end of the one before it if that is later, to its own end";
    case Metric::job_period:
      return "from one job to the next";
    case Metric::span:
      return "from the GPU's first op to its last";
    case Metric::compute:
      return "time in which a kernel ran that is no collective";
    case Metric::exposed_communication:
      return "time in which a collective ran, and no other kernel";
    case Metric::exposed_copy:
      return "time in which only copies or memsets ran";
    case Metric::idle:
      return "time in which nothing ran";
    case Metric::total_time:
      return "the summed duration of its ops";
    case Metric::time_share:
      return "its part of the summed duration of all ops";
    case Metric::bytes:
      return "all that was copied";
  }
  return "";
}

std::string_view meaning_of(Reason reason) {
  switch (reason) {
    case Reason::compute:
      return "a kernel runs. This is the work, and no wait";
    case Reason::contention:
      return "a wait behind other work on the GPU";
    case Reason::copy:
      return "a copy or a memset";
    case Reason::pageable:
      return "a copy of pageable memory";
    case Reason::transfer:
      return "a collective, after the last rank has arrived";
    case Reason::straggler:
      return "a collective that waits for another rank";
    case Reason::page_fault:
      return "a kernel that waits for managed memory";
    case Reason::throttled:
      return "what a lowered clock added to a kernel";
    case Reason::launch_bound:
      return "launch calls, the short gaps between them, and the time that an op takes to start";
    case Reason::sync:
      return "idle time after the host has waited for the GPU, until the next op starts";
    case Reason::allocation:
      return "allocating, freeing, pinning or mapping memory";
    case Reason::input:
      return "waiting for a batch of data";
    case Reason::compile:
      return "compiling, autotuning or loading code";
    case Reason::gc:
      return "Python's garbage collector";
    case Reason::gil:
      return "waiting for Python's lock";
    case Reason::cpu_wait:
      return "a thread that could run, and has no core";
    case Reason::blocked:
      return "a thread asleep: I/O, a lock or a timer";
    case Reason::host_code:
      return "a long stretch of other work on the host";
    case Reason::profiler:
      return "the recording itself";
    case Reason::unknown:
      return "nothing that the trace can show";
  }
  return "";
}

}  // namespace gpuwait
