#pragma once

#include <iosfwd>
#include <span>

#include "analysis/replay/what_if.hpp"
#include "reports/format.hpp"
#include "reports/report.hpp"

namespace gpuwait {

// The predictions for one trial, or for a trace that has no trials.
struct TrialPredictions {
  Numbering numbers;
  std::unique_ptr<WhatIf> what_if;
  const JobSet* focus = nullptr;        // the jobs that the changes are meant to help
  bool were_chosen = false;             // by gpuwait, for the bottlenecks; they are then ranked
  std::vector<Prediction> predictions;  // at least one, which may have no changes
};

// Predicts `changes` together, or if there are none, each that fits a bottleneck. Throws an InputError if a
// change names nothing in any trace.
std::vector<TrialPredictions> predict_trials(std::span<const Report> reports,
                                             const std::vector<Change>& changes, const SurveyFacts& survey);

void print_predictions(std::ostream& out, std::span<const TrialPredictions> trials, Format format);

}  // namespace gpuwait
