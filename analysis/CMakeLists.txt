gpuwait_layer(analysis
  SOURCES answers.cpp estimated_slices.cpp interference.cpp job_times.cpp latency.cpp launch_cost.cpp
          measures.cpp overload.cpp range_latency.cpp reading.cpp relations.cpp sharing.cpp slices.cpp
          statistics.cpp summary.cpp summary_row.cpp survey.cpp survey_facts.cpp time_set.cpp trace_index.cpp
          ranks.cpp verdict.cpp
          gate/blame.cpp gate/change.cpp gate/coverage.cpp gate/criteria.cpp gate/doubts.cpp gate/gate.cpp
          gate/observation.cpp gate/pooled.cpp gate/samples.cpp
          waits/cause_measure.cpp waits/diagnosis.cpp waits/ledger.cpp waits/ordering.cpp waits/phases.cpp
          waits/residency.cpp waits/slow_ops.cpp waits/stretches.cpp waits/timeline.cpp
          waits/wait_store.cpp waits/waits.cpp
          waits/causes/carveout.cpp waits/causes/channel.cpp waits/causes/copy_engine.cpp
          waits/causes/default_stream.cpp waits/causes/dispatch_order.cpp waits/causes/event_wait.cpp
          waits/causes/host_busy.cpp waits/causes/host_sync.cpp waits/causes/kernel_limit.cpp
          waits/causes/launch.cpp waits/causes/launch_queue.cpp waits/causes/module_load.cpp
          waits/causes/outranked.cpp waits/causes/profiler.cpp waits/causes/sm_full.cpp
          waits/causes/stream_order.cpp waits/causes/time_slice.cpp waits/causes/unknown.cpp
  PUBLIC gpuwait_trace
  PRIVATE Boost::headers)
