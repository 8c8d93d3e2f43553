#pragma once

#include <string>

#include "analysis/host/place.hpp"
#include "trace/reason.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// "aten::item (train.py:52 main)", "cudaFree (step)", or empty. With `whole` no name or path is shortened.
std::string place_text(const Trace& trace, const Place& place, bool whole = false);

// "gc in train.py:90 body", "contention behind gemm", or the reason alone.
std::string reason_text(const Trace& trace, Reason reason, const Place& place);

// "Linear.forward", "json.dumps" or "cudaFree": a function as its callers know it.
std::string function_text(const Trace& trace, CodeId code);

}  // namespace gpuwait
