#pragma once

#include <string>

#include "analysis/replay/what_if.hpp"

namespace gpuwait {

// "request", "an iteration", or "the other work (thread 4711)".
std::string party_title(const Trace& trace, const Workload::Party& party);

// "2.03 ms (1.10 to 4.61 ms)".
std::string predicted_text(const Outlook::Figure& figure);
// "84% less", "12% more", or "about the same".
std::string gain_text(const Outlook::Figure& figure);
// "0.4% more", of the replay with no change.
std::string error_text(const Outlook::Figure& figure);

// What follows "No prediction can be made: ".
std::string obstacle_text(const Trace& trace, const Prediction& prediction);

// A sentence.
std::string premise_text(Premise premise, const Model& model, const Prediction& prediction);

}  // namespace gpuwait
