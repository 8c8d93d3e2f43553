#pragma once

#include "trace/trace.hpp"

namespace gpuwait::importing {

// For a trace in which processes are on one GPU only because they give it the same number. Where their
// kernels run at the same time, each gets a GPU of its own. Either way a counter says that this is a guess.
void question_shared_gpus(Trace& trace);

}  // namespace gpuwait::importing
