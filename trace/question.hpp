#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "trace/cause.hpp"
#include "trace/id.hpp"
#include "trace/metric.hpp"
#include "trace/reason.hpp"

namespace gpuwait {

// A task's jobs (all its copies together), or one named step in them. Written "task" or "task.step".
struct Subject {
  std::string task;
  std::optional<std::string> step;

  bool operator==(const Subject&) const = default;
};

// One row of the summary.
struct MetricMeasure {
  Metric metric = Metric::start_latency;
  Stat stat = Stat::value;
  std::optional<Subject> subject;
  std::optional<std::string> process;
  bool alone = false;  // take it from the task's run on its own
  std::optional<Cause> cause;
  // Only a budget file has these two, and only for a metric of jobs.
  std::optional<Reason> reason;  // the part of job_time that has it
  bool as_share = false;         // of job_time

  bool operator==(const MetricMeasure&) const = default;
};

enum class Relation : std::uint8_t {
  start_order,   // each subject starts before the next one starts
  finish_order,  // each ends before the next one ends
  sequence,      // each ends before the next one starts
  overlap,       // at some moment all of them execute
};

// The share of rounds, from 0 to 1, in which subjects stand in a relation.
struct RelationMeasure {
  Relation relation = Relation::overlap;
  std::vector<Subject> subjects;  // two or more

  bool operator==(const RelationMeasure&) const = default;
};

using Measure = std::variant<MetricMeasure, RelationMeasure>;

// An [[expect]] table: at each of `points` the measure lies within the bounds, which are in its unit.
struct Expectation {
  Measure measure;
  std::vector<PointId> points;
  std::optional<double> min;
  std::optional<double> max;

  bool operator==(const Expectation&) const = default;
};

// A measure at one point, under the name by which answers quote it.
struct Figure {
  std::string name;
  Measure measure;
  PointId point{};

  bool operator==(const Figure&) const = default;
};

// `factor` times a figure, or with no figure the constant `factor`.
struct Operand {
  double factor = 1;
  std::optional<std::string> figure;

  bool operator==(const Operand&) const = default;
};

struct Comparison {
  Operand lesser;
  Operand greater;

  bool operator==(const Comparison&) const = default;
};

// A sentence of the scenario's answer. `say` is used if every comparison holds and `otherwise` if one does
// not; in both, {name} stands for a figure. It is left out if a figure that it needs was not measured.
struct Answer {
  std::vector<Comparison> conditions;
  std::string say;
  std::optional<std::string> otherwise;

  bool operator==(const Answer&) const = default;
};

// What a scenario asks, and how its measurements are to be read.
struct Question {
  std::string text;
  std::vector<Figure> figures;
  std::vector<Answer> answers;
  std::vector<Expectation> expectations;

  bool operator==(const Question&) const = default;
};

}  // namespace gpuwait
