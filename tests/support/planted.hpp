#pragma once

#include <map>
#include <string>
#include <vector>

#include "trace/cause.hpp"
#include "trace/trace.hpp"

// Judges the explainer on the scenarios of examples/causes/, whose step "victim" is held by one cause at the
// first point and not at the second.
namespace gpuwait::test {

std::vector<std::string> planted_causes();

// What CUPTI alone would have recorded.
Trace without_probes(Trace trace);

// What `record --light` would have known of the calls.
Trace without_links(Trace trace);

// After each launch, its thread records an event and has some stream wait for it. The calls have no links.
Trace with_side_waits(Trace trace);

// Of the victim's wait. The rest is the ordinary cost of its launch.
struct BlameShares {
  double right = 0;  // the planted cause
  double unknown = 0;
  double wrong = 0;
};
BlameShares blame_shares(Trace trace, Cause cause);

// Fails the test unless 95% of the victim's wait has the cause and under 1% another, and the twin has under
// 5% as much. The shares are recorded as properties of the test.
void expect_planted(Trace trace, Cause cause);

}  // namespace gpuwait::test
