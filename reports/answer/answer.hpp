#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/path/bottlenecks.hpp"
#include "reports/document/document.hpp"
#include "reports/report.hpp"

// Where a program's time went and what is worth fixing, in the words of its owner.
namespace gpuwait {

// An answer fits one screen.
inline constexpr std::size_t screen_lines = 25;

// Whether no bottleneck would gain a tenth of its job.
bool is_healthy(const PathProfile& profile);

// Of the report's job sets that have a path, those of `task` if it is given. The one with most to gain is
// first.
std::vector<const PathProfile*> profiles_of(const Report& report,
                                            const std::optional<std::string>& task = {});

struct JobsAnswer {
  Section lead;
  Section bottlenecks;  // or the word that there are none
  Section finding;      // for the caller to fill in
  Section other_sets;
  Section remarks;
  Section warnings;

  [[nodiscard]] std::vector<Section> sections() const {
    return {lead, bottlenecks, finding, other_sets, remarks, warnings};
  }
};

// How long a job takes and what the GPU does meanwhile, then at most `top` bottlenecks. If they would take
// more than `lines` in a terminal, the least important parts are left out. `profiles` must not be empty.
JobsAnswer answer_for(const Report& report, std::span<const PathProfile* const> profiles, std::size_t top,
                      std::size_t lines);

// "once", or "20 of them on each of 4 ranks", for so many jobs of the set.
std::string how_often(const Analysis& analysis, const JobSet& set, std::int64_t jobs);

// "ProfilerStep takes 175 ms (6 of them). The GPU computes for 57% of that, and is idle for 41%."
std::string job_time_sentence(const Report& report, const JobSet& set);

// "urgent takes 3.01 ms, 2.95 ms of it for contention (dispatch_order)."
std::string brief_sentence(const Report& report, const PathProfile& profile);

// The job_time_sentence, and the first bottleneck with its remedy.
std::string answer_headline(const Report& report, const PathProfile& profile);

}  // namespace gpuwait
