#pragma once

#include <vector>

#include "collectors/spool/activity.hpp"

// NCCL opens an NVTX range around each of its calls, whose payload names the communicator. CUPTI keeps the
// range and drops the payload, so it is read on the way there.
namespace gpuwait {

// For each library that uses NVTX, after CUPTI has filled in its table of functions.
void watch_nccl(void* get_export_table);

// While they are not kept, calls are only counted.
void keep_nccl_calls(bool keep);
std::vector<MessageActivity> take_nccl_calls();

}  // namespace gpuwait
