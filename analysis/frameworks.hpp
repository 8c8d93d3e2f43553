#pragma once

#include <optional>
#include <string_view>

#include "trace/reason.hpp"
#include "trace/trace.hpp"

// All that gpuwait knows of frameworks and libraries: what their symbols, ranges and modules mean, and how a
// remedy is put in their terms.
namespace gpuwait {

enum class Framework : std::uint8_t { cuda, pytorch, jax, cupy };

Framework framework_of(const Trace& trace);

// By a kernel's symbol.
bool is_cudnn_kernel(std::string_view symbol);

// The ranges that a profiler puts around each step, whatever their number.
inline constexpr std::string_view profiler_step = "ProfilerStep";
// One that a library opens around its own work, and that is therefore no job.
bool is_library_range(std::string_view name);

// A function of a library in which a thread waits for input, compiles, or holds the GIL for long.
struct KnownFunction {
  std::string_view path;      // a part of its file's
  std::string_view function;  // without its class; empty for all in the file
  Reason reason = Reason::compile;
  std::string_view label;   // what its users call it
  std::string_view remedy;  // if the framework's usual one does not fit
  bool tunes = false;       // the kernels that it launches are trials
};
const KnownFunction* known_function(std::string_view file, std::string_view function);

// `input` or `compile`, if a range or frame of this name means that.
std::optional<Reason> reason_of_span(std::string_view name);

// Whose code a frame is in, from the least telling to the most.
enum class Author : std::uint8_t { runtime, library, user };
// By a Python frame's name, or its file's.
Author author_of(std::string_view frame);
Author author_of(const Trace& trace, const CodeLine& code);
// Whether a Python file's functions only pass a call on, as a decorator does.
bool is_wrapper(std::string_view file);

// Whether its threads wait for the GPU by sleeping on a lock, with no call of CUDA.
constexpr bool waits_on_a_lock(Framework framework) { return framework == Framework::jax; }

// What to try. Empty for `compute`, `contention` and `unknown`. No remedy changes what a program computes,
// or else it says on what condition it does not.
std::string_view remedy_in(Framework framework, Reason reason);
// How work is given a higher priority.
std::string_view priority_in(Framework framework);

}  // namespace gpuwait
