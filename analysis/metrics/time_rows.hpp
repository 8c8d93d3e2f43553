#pragma once

#include <vector>

#include "analysis/jobs/job_set.hpp"
#include "analysis/metrics/summary_row.hpp"

// The rows that say where the GPU's time went.
namespace gpuwait {

// Its span, and the four parts of that.
void append_gpu_time_rows(std::vector<SummaryRow>& rows, const Analysis& analysis, const DeviceWork& work);

// Puts the job_time of a set, and the GPU's time within it, after the other rows of its task or range.
void insert_job_time_rows(std::vector<SummaryRow>& rows, const Analysis& analysis, const JobSet& set);

}  // namespace gpuwait
