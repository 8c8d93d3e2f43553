#pragma once

#include <optional>

#include "scenarios/scenario.hpp"

namespace gpuwait {

// Makes a recorded command a task of `together`, and of `alone` if it was measured by itself too. Only what
// it did around those trials' windows is kept. Needs no GPU.
void add_command(Trace& trace, const CommandSpec& spec, Trace recorded, TrialId together,
                 std::optional<TrialId> alone);

}  // namespace gpuwait
