#pragma once

#include <string>
#include <vector>

#include "analysis/path/bottlenecks.hpp"

// What the reports say of a job's ranks.
namespace gpuwait {

// "rank 2 arrives 9 ms late in every step; it spends 8 ms longer than the others in load_batch"
std::string straggler_phrase(const Analysis& analysis, const Straggling& straggling);
std::string straggler_remedy(const Analysis& analysis, const Straggling& straggling);

std::string transfer_phrase(const Analysis& analysis, const PathProfile& profile,
                            const Bottleneck& bottleneck);

// Why time in a collective is neither a transfer nor a wait for a rank.
std::string unmatched_phrase(const Analysis& analysis);

// What is missing, left out or could not be matched.
std::vector<std::string> rank_warnings(const Analysis& analysis);
// How the ranks were numbered, and their clocks matched. Empty if there is nothing to say.
std::string ranks_sentence(const Analysis& analysis);

}  // namespace gpuwait
