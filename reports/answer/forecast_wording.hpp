#pragma once

#include <optional>
#include <string>

#include "analysis/path/bottlenecks.hpp"

namespace gpuwait {

// For contention that the replay can judge: what is predicted to help, in the terms of the trace's framework.
// It is empty if nothing is, and absent if the replay cannot tell.
std::optional<std::string> predicted_remedy(const Analysis& analysis, const PathProfile& profile,
                                            const Bottleneck& bottleneck);

// Whether every change that fits the bottleneck was tried, and is predicted to gain nothing.
bool is_predicted_useless(const Analysis& analysis, const PathProfile& profile, const Bottleneck& bottleneck);

// How long a job would take without the bottleneck, and with its remedy where that can be predicted.
std::string outlook_sentences(const Analysis& analysis, const PathProfile& profile,
                              const Bottleneck& bottleneck);

}  // namespace gpuwait
