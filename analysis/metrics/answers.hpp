#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/metrics/reading.hpp"
#include "trace/question.hpp"

namespace gpuwait {

// By name. A figure that was not measured is not there.
using FigureReadings = std::map<std::string, Reading, std::less<>>;

// The sentences whose figures were measured, in order, each with its figures written in.
// A comparison holds if `lesser` is strictly less than `greater`.
std::vector<std::string> choose_answers(const Question& question, const FigureReadings& figures);

}  // namespace gpuwait
