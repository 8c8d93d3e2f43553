#pragma once

#include <string>

#include "analysis/waits/diagnosis.hpp"

namespace gpuwait {

// What held the op, for a sentence: "behind blocks of batch that run for 1.00 ms and are never evicted".
std::string cause_phrase(const Analysis& analysis, const Instance& instance);

// What to try, with the built-in scenario that shows it. Empty if the evidence suggests nothing.
std::string remedy_for(const Analysis& analysis, const Instance& instance);

// A task and its step, or a name short enough to read.
std::string readable_label(const Trace& trace, const Op& op);
// "the shared stream 20", of a wait in it.
std::string shared_stream_name(const Trace& trace, const Instance& queued);

inline constexpr std::string_view shared_stream_remedy =
    "a stream for each of those that hand work to the shared one, if their work there is independent";
// For the time that a thread spends in such a call. Empty if its reason's remedy fits.
std::string remedy_for_call(const Trace& trace, Maybe<NodeId> node);

}  // namespace gpuwait
