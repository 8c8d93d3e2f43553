#pragma once

#include <optional>
#include <vector>

#include "analysis/waits/ledger.hpp"
#include "analysis/waits/timeline.hpp"

// The bounds of each phase of an op, and the order in which its rules are tried.
namespace gpuwait {

// Since its thread's previous launch call began, while its stream was idle, and not before its job's release.
Ledger explain_before_launch(const Op& op, std::optional<Time> release, Timeline& timeline);
// From the start of its launch call to its start on the GPU.
Ledger explain_queued(const Op& op, Timeline& timeline);
// Between its start and its end, while something held it. The rest is its work.
Ledger explain_running(const Op& op, Timeline& timeline);

}  // namespace gpuwait
