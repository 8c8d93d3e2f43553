#include "collectors/cupti/link_calls.hpp"

#include <cupti.h>

#include <array>

namespace gpuwait {

std::span<const LinkCall> link_calls() {
  using enum LinkCall::Use;
  constexpr std::size_t first = 0;
  constexpr std::size_t second = sizeof(void*);
  static constexpr auto calls = std::to_array<LinkCall>({
      {CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize, CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize_ptsz, first},
      {CUPTI_DRIVER_TRACE_CBID_cuStreamQuery, CUPTI_DRIVER_TRACE_CBID_cuStreamQuery_ptsz, first},
      {CUPTI_DRIVER_TRACE_CBID_cuEventRecord, CUPTI_DRIVER_TRACE_CBID_cuEventRecord_ptsz, second, records,
       first},
      {CUPTI_DRIVER_TRACE_CBID_cuEventRecordWithFlags, CUPTI_DRIVER_TRACE_CBID_cuEventRecordWithFlags_ptsz,
       second, records, first},
      {CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent, CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent_ptsz, first,
       awaits, second},
      {CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize, 0, {}, awaits, first},
      {CUPTI_DRIVER_TRACE_CBID_cuEventQuery, 0, {}, awaits, first},
      {CUPTI_DRIVER_TRACE_CBID_cuEventDestroy_v2, 0, {}, destroys, first},
      {CUPTI_DRIVER_TRACE_CBID_cuCtxRecordEvent, 0, {}, records, second},
      {CUPTI_DRIVER_TRACE_CBID_cuCtxWaitEvent, 0, {}, awaits, second},
      {CUPTI_DRIVER_TRACE_CBID_cuGreenCtxRecordEvent, 0, {}, records, second},
      {CUPTI_DRIVER_TRACE_CBID_cuGreenCtxWaitEvent, 0, {}, awaits, second},
      {CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc, CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc_ptsz, first},
      {CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback, CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback_ptsz, first},
      {CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue32_v2, CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue32_v2_ptsz,
       first},
      {CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue64_v2, CUPTI_DRIVER_TRACE_CBID_cuStreamWaitValue64_v2_ptsz,
       first},
      {CUPTI_DRIVER_TRACE_CBID_cuStreamBatchMemOp_v2, CUPTI_DRIVER_TRACE_CBID_cuStreamBatchMemOp_v2_ptsz,
       first},
      {CUPTI_DRIVER_TRACE_CBID_cuWaitExternalSemaphoresAsync,
       CUPTI_DRIVER_TRACE_CBID_cuWaitExternalSemaphoresAsync_ptsz,
       offsetof(cuWaitExternalSemaphoresAsync_params, stream)},
      {CUPTI_DRIVER_TRACE_CBID_cuMemPrefetchAsync_v2, CUPTI_DRIVER_TRACE_CBID_cuMemPrefetchAsync_v2_ptsz,
       offsetof(cuMemPrefetchAsync_v2_params, hStream)},
  });
  return calls;
}

}  // namespace gpuwait
