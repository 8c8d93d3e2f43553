#include "trace/counter.hpp"

namespace gpuwait {

std::string_view describe_counter(std::string_view name) {
  static const std::map<std::string_view, std::string_view> descriptions{
      {counter::kernels_outside_turns,
       "kernels that the context-switch events do not cover, which have no executing time"},
      {counter::records_dropped, "records that CUPTI dropped"},
      {counter::ops_without_times, "ops that CUPTI reported without valid times, which are left out"},
      {counter::ops_without_launch, "ops whose launch call is not in the trace, which have no latency"},
      {counter::ops_missing, "ops that were launched and that no instrument reported"},
      {counter::ops_unobserved,
       "copies, memsets and kernels of your own, which only CUPTI can see; their jobs have no GPU times"},
      {counter::ops_before_launch, "ops that seem to start before their launch call: the clocks disagree"},
      {counter::job_ranges_missing, "jobs whose NVTX range CUPTI did not report"},
      {counter::kernels_only_probed, "kernels that CUPTI missed, whose times are the probes'"},
      {counter::gaps_dropped,
       "stretches off the GPU that did not fit in the log; their ops have no executing time"},
      {counter::kernels_past_deadline, "kernels that gave up at their deadline, before their work was done"},
      {counter::jobs_never_launched, "jobs that were due and that an overloaded task never got to launch"},
      {counter::task_logs_full,
       "tasks that stopped early because their log was full; use a shorter duration"},
      {counter::launches_without_op, "launch calls whose op is not in the trace"},
      {counter::kernels_lost,
       "kernels that are not in the trace, though others launched before and after them are"},
      {counter::gpus_matched_by_number,
       "GPUs that are taken to be shared only because several processes give them the same number. If those "
       "had different CUDA_VISIBLE_DEVICES, the waits between them are not real; open each file by itself"},
      {counter::gpus_told_apart,
       "GPUs that have the same number in their processes, and are taken to be different because their "
       "kernels run at the same time. If they are one GPU under MPS, the waits between the processes are "
       "not shown"},
      {counter::records_unwritten, "records that could not be written to the disk"},
      {counter::processes_cut_short, "processes that ended before their last records were saved"},
      {counter::processes_not_recorded, "processes whose GPU work was not recorded, or only in part"},
      {counter::samples_torn,
       "samples of a thread that were dropped, because its stack changed while it was read"},
  };
  const auto found = descriptions.find(name);
  return found == descriptions.end() ? name : found->second;
}

}  // namespace gpuwait
