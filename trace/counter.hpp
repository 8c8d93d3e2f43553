#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace gpuwait {

// How much was dropped or is doubtful, by name. A zero says that it was looked for and not found.
using Counters = std::map<std::string, std::int64_t, std::less<>>;

namespace counter {
inline constexpr const char* kernels_outside_turns = "kernels_outside_turns";
inline constexpr const char* records_dropped = "records_dropped";
inline constexpr const char* ops_without_times = "ops_without_times";
inline constexpr const char* ops_without_launch = "ops_without_launch";
inline constexpr const char* ops_missing = "ops_missing";
inline constexpr const char* ops_unobserved = "ops_unobserved";
inline constexpr const char* ops_before_launch = "ops_before_launch";
inline constexpr const char* job_ranges_missing = "job_ranges_missing";
inline constexpr const char* kernels_only_probed = "kernels_only_probed";
inline constexpr const char* gaps_dropped = "gaps_dropped";
inline constexpr const char* kernels_past_deadline = "kernels_past_deadline";
inline constexpr const char* jobs_never_launched = "jobs_never_launched";
inline constexpr const char* task_logs_full = "task_logs_full";
inline constexpr const char* kernels_lost = "kernels_lost";
inline constexpr const char* launches_without_op = "launches_without_op";
inline constexpr const char* gpus_matched_by_number = "gpus_matched_by_number";
inline constexpr const char* gpus_told_apart = "gpus_told_apart";
inline constexpr const char* records_unwritten = "records_unwritten";
inline constexpr const char* processes_cut_short = "processes_cut_short";
inline constexpr const char* processes_not_recorded = "processes_not_recorded";
inline constexpr const char* samples_torn = "samples_torn";
}  // namespace counter

// What a counter counts, as a plural phrase. A name from a later version is returned as it is.
std::string_view describe_counter(std::string_view name);

}  // namespace gpuwait
