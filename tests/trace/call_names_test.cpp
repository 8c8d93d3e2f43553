#include "trace/call_names.hpp"

#include <gtest/gtest.h>

namespace gpuwait {
namespace {

TEST(CallNames, TellEachFamilyThatCanBlock) {
  using enum CallKind;
  for (const auto& [name, kind] : std::initializer_list<std::pair<const char*, CallKind>>{
           {"cudaEventQuery_v3020", poll},
           {"cuStreamQuery_ptsz", poll},
           {"cudaMallocAsync_ptsz_v11020", pool},
           {"cuMemCreate", mapping},
           {"cuMemUnmap", memory},
           {"cudaMalloc3DArray", mapping},
           {"cudaGraphInstantiateWithFlags_v11040", graph_build},
           {"cuGraphUpload", graph_build},
           {"cuLinkComplete", module_load},
           {"cuIpcOpenMemHandle_v2", mapping},
           {"cuCtxSynchronize_v2", device_sync},
           {"cuCtxWaitEvent", stream_wait},
           {"cudaLaunchHostFunc", host_function},
           {"cuStreamWaitValue32_v2", memory_wait}})
    EXPECT_EQ(kind_of_call(name), kind) << name;
  for (const char* name : {"cudaLaunchKernel", "cudaGetDevice", "cudaEventQuery StreamQuery", "cuda", ""})
    EXPECT_FALSE(kind_of_call(name)) << name;
  EXPECT_FALSE(is_launch_call("cudaLaunchHostFunc"));
}

}  // namespace
}  // namespace gpuwait
