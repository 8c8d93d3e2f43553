gpuwait_layer(analysis
  SOURCES answers.cpp interference.cpp job_times.cpp latency.cpp launch_cost.cpp measures.cpp overload.cpp
          range_latency.cpp reading.cpp relations.cpp sharing.cpp slices.cpp statistics.cpp summary.cpp summary_row.cpp
          survey.cpp survey_facts.cpp time_set.cpp trace_index.cpp verdict.cpp
  PUBLIC gpuwait_trace
  PRIVATE Boost::headers)
