#pragma once

#include <string>
#include <vector>

#include "analysis/gate/gate.hpp"

namespace gpuwait {

enum class Names : bool { shortened, whole };

// "urgent start_latency p99 at block_time=1ms".
std::string figure_phrase(const Criterion& criterion, Names names = Names::shortened);
// The same without the statistic.
std::string metric_phrase(const Criterion& criterion);
// "at most 150 µs", or "against the baseline".
std::string bound_phrase(const Criterion& criterion);

// "+247 µs".
std::string signed_time(double nanoseconds);
// "+247 µs [230, 260]".
std::string change_cell(const Change& change);

// What was measured against what, and why that decides nothing if it does not.
std::string evidence_sentence(const Check& check);
// Which causes grew, behind which blockers, and what to try.
std::vector<std::string> blame_sentences(const Check& check);

}  // namespace gpuwait
