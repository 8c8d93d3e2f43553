#pragma once

#include <string>

#include "analysis/path/bottlenecks.hpp"
#include "reports/answer/place_wording.hpp"
#include "reports/document/document.hpp"
#include "reports/report.hpp"

namespace gpuwait {

// "step", "iteration" or "job".
std::string_view job_noun(const JobSet& set);

// "33%".
std::string percentage(Nanos part, Nanos whole);

// What to do about it, in the terms of the trace's framework. Empty if the evidence suggests nothing, or
// the replay predicts that it would not help.
std::string remedy_of(const Analysis& analysis, const PathProfile& profile, const Bottleneck& bottleneck);

// Its gain, its reason and its place; then its remedy, and how long a job would take.
Statement statement_of(const Report& report, const PathProfile& profile, const Bottleneck& bottleneck);

// What another recording could show that would change what is said of this bottleneck. Mostly empty.
std::string missing_evidence(const Analysis& analysis, const JobSet& set, const Bottleneck& bottleneck);

}  // namespace gpuwait
