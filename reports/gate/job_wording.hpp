#pragma once

#include <string>
#include <vector>

#include "analysis/gate/gate.hpp"
#include "reports/document/table.hpp"

// The gate's sentences on a program's jobs.
namespace gpuwait {

// The checks of their mean job_time, one for each set of jobs that both sides have.
std::vector<const Check*> job_leads(const Judgement& judgement);

// "step grew by 35.0 ms (25%), from 140 ms to 175 ms".
std::string job_change_phrase(const Check& lead);
// "step has 8 new stalls of 240 ms or more".
std::string stalls_phrase(const Check& check);

// How a check's reasons add up to its change or its time.
std::string reasons_sentence(const Check& check);
// That, the places of those that grew most, and what to try.
std::vector<std::string> reason_sentences(const Check& check);
TextTable reason_table(const Check& lead, std::size_t most_rows);
// Its text in a report, or with `whole` in a file for programs.
std::string where_of(const ReasonPart& part, bool whole = false);

// What the passes among the lead's figures rule out, and which figures could not be judged.
std::vector<std::string> coverage_sentences(const Judgement& judgement, const Check& lead);

// Which rank is late, and why. Empty for any other reason.
std::string straggler_sentence(const ReasonPart& part);

}  // namespace gpuwait
