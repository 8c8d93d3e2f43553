#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collectors/spool/spool.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

struct RecordOptions {
  std::vector<std::string> command;
  // The trace's path, in which %h, %p and %r are a process's host, pid and rank. A new name by default.
  std::optional<std::string> output;
  Interval window{Time{}, Time::max()};  // counted from the program's start
  Detail detail = Detail::full;
  bool with_stacks = true;
  std::int64_t most_bytes = INT64_MAX;  // of records, at which the window closes

  // Gets each file's trace. One with no ops is not to be written, but may say what went wrong.
  std::function<void(Trace, const std::string& path)> save;
  std::function<void(const std::string&)> say;
};

// Runs the program with the injection library, and saves its traces when it ends or the window closes. Then
// it ends this process as the program ended. It throws only before the program has started.
[[noreturn]] void record_program(const RecordOptions& options);

// The pattern of `flag`, with the process's host, pid and rank for %h, %p and %r. Throws an InputError.
std::string expand_output_name(const std::string& pattern, const SpoolHead& process, const char* flag = "-o");

// Throws an InputError if one is injected already.
void refuse_another_profiler();

// Throws a RunError if the driver is too old to record with, and warns of one that may be.
void check_driver(const std::function<void(const std::string&)>& say);

}  // namespace gpuwait
