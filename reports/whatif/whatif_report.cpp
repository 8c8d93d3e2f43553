#include "reports/whatif/whatif_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "analysis/replay/forecasts.hpp"
#include "reports/answer/answer.hpp"
#include "reports/csv/csv_writer.hpp"
#include "reports/document/document.hpp"
#include "reports/document/wording.hpp"
#include "reports/json/json_output.hpp"
#include "reports/warnings.hpp"
#include "reports/whatif/prediction_wording.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// Of the other parties, so many are named.
constexpr std::size_t most_others = 3;

std::string title_in(const Trace& trace, const Outlook& outlook, bool begins_sentence) {
  std::string title = party_title(trace, *outlook.party);
  const JobSet::Source source = outlook.party->set->source;
  if (begins_sentence && (outlook.party->is_other_work || source == JobSet::Source::period ||
                          source == JobSet::Source::whole_trace))
    title[0] = static_cast<char>(std::toupper(title[0]));
  return title;
}

// The one that the changes are for, and then those that they touch most.
std::vector<const Outlook*> in_order(const TrialPredictions& trial, const Prediction& prediction) {
  std::vector<const Outlook*> outlooks;
  outlooks.reserve(prediction.outlooks.size());
  for (const Outlook& each : prediction.outlooks) outlooks.push_back(&each);
  std::ranges::stable_sort(outlooks, std::greater{}, [&](const Outlook* each) {
    return std::pair(each->party->set == trial.focus, each->is_predicted ? std::abs(each->mean().gain()) : 0);
  });
  outlooks.resize(std::min(outlooks.size(), 1 + most_others));
  return outlooks;
}

std::string measured_sentence(const TrialPredictions& trial) {
  const Trace& trace = trial.numbers.report->trace();
  const std::string point =
      trial.what_if->trial() ? PointLabels(trace).label(trace.trials[*trial.what_if->trial()].point) : "";
  std::vector<std::string> sentences{point.empty() ? "" : "At " + point + ':'};
  for (const Outlook* each : in_order(trial, trial.predictions.front())) {
    const std::string count = each->party->is_other_work && each->jobs > 1
                                  ? format_count(each->jobs) + " times, from sync to sync"
                                  : how_often(*trial.numbers.report->analysis, *each->party->set, each->jobs);
    sentences.push_back(fmt::format("{} takes {} ({}); replayed with no change, {} ({}).",
                                    title_in(trace, *each, true), format_time(each->mean().measured), count,
                                    format_time(each->mean().replayed), error_text(each->mean())));
  }
  return joined(sentences, " ");
}

Statement statement_about(const TrialPredictions& trial, const Prediction& prediction) {
  const Trace& trace = trial.numbers.report->trace();
  if (prediction.obstacle)
    return {fmt::format("{}: no prediction can be made: {}.", text_of(prediction.changes),
                        obstacle_text(trace, prediction))};
  std::string first;
  std::vector<std::string> rest;
  for (const Outlook* each : in_order(trial, prediction)) {
    if (!each->is_predicted) continue;
    std::string text = fmt::format("{} would take {}, {}", title_in(trace, *each, !first.empty()),
                                   predicted_text(each->mean()), gain_text(each->mean()));
    if (const Outlook::Figure& tail = each->figures.back();
        first.empty() && each->jobs - each->jobs_left_out >= enough_for_tails &&
        std::abs(tail.gain()) >= least_predicted_gain)
      text +=
          fmt::format("; at p99, {} in place of {}", format_time(tail.predicted), format_time(tail.measured));
    if (first.empty() && each->jobs_left_out * 5 > each->jobs)
      text += fmt::format(" (from the {} that would meet the other work)",
                          counted(each->jobs - each->jobs_left_out, "job"));
    (first.empty() ? first : rest.emplace_back()) = text + '.';
  }
  return {text_of(prediction.changes) + ": " + first, joined(rest, " ")};
}

std::vector<std::string> premises_in(const Model& model, const Prediction& prediction) {
  std::vector<std::string> sentences;
  sentences.reserve(prediction.premises.size());
  for (const Premise premise : prediction.premises)
    sentences.push_back(premise_text(premise, model, prediction));
  return sentences;
}

// Whether some of its changes alone gain as much.
bool is_padded(const TrialPredictions& trial, const Prediction& whole) {
  return std::ranges::any_of(trial.predictions, [&](const Prediction& part) {
    const auto is_in_whole = [&](const Change& change) {
      return std::ranges::count(whole.changes, change) > 0;
    };
    return part.changes.size() < whole.changes.size() && std::ranges::all_of(part.changes, is_in_whole) &&
           part.of(*trial.focus) != nullptr &&
           part.of(*trial.focus)->mean().predicted <= whole.of(*trial.focus)->mean().predicted * 11 / 10;
  });
}

Section predictions_section(const TrialPredictions& trial) {
  const Prediction& first = trial.predictions.front();
  const bool is_all_refused = std::ranges::all_of(
      trial.predictions, [&](const Prediction& each) { return each.obstacle == first.obstacle; });
  if (first.obstacle && is_all_refused)
    return {.paragraphs = {
                "No prediction can be made: " + obstacle_text(trial.numbers.report->trace(), first) + '.'}};
  if (first.changes.empty())
    return {.paragraphs = {"No bottleneck suggests a change. --change tries one, such as speed=REGEX:2 for "
                           "faster kernels."}};
  Section section{.heading = "Predicted, not measured:", .indent = {0, 3}};
  std::vector<std::string> useless;
  for (const Prediction& each : trial.predictions) {
    const Outlook* own = trial.were_chosen ? each.of(*trial.focus) : nullptr;
    if (own != nullptr && std::abs(own->mean().gain()) < least_predicted_gain) {
      useless.push_back(text_of(each.changes));
      continue;
    }
    if (own != nullptr && is_padded(trial, each)) continue;
    Statement& statement = section.statements.emplace_back(statement_about(trial, each));
    if (own != nullptr)
      statement.sentence =
          (own->mean().gain() < 0 ? "Harmful: " : fmt::format("{}. ", section.statements.size())) +
          statement.sentence;
  }
  if (!useless.empty())
    section.statements.push_back({"These would do nothing for it: " + joined(useless, "; ") + '.'});
  return section;
}

void print_for_people(std::ostream& out, std::span<const TrialPredictions> trials) {
  std::vector<Section> sections;
  const bool has_several = trials.front().numbers.report != trials.back().numbers.report;
  for (const TrialPredictions& trial : trials) {
    const Report& report = *trial.numbers.report;
    const bool is_first = &trial == &trials.front() || (&trial - 1)->numbers.report != &report;
    std::vector<std::string> lead =
        is_first ? warnings_of(report, Notes::left_out) : std::vector<std::string>();
    if (is_first || (&trial - 1)->what_if != trial.what_if) lead.push_back(measured_sentence(trial));
    std::erase(lead, "");
    sections.push_back(
        {.heading = has_several && is_first ? report.path + ':' : "", .paragraphs = lead, .indent = {0, 0}});
    sections.push_back(predictions_section(trial));
    std::vector<std::string> premises;
    for (const Prediction& prediction : trial.predictions) {
      for (const std::string& sentence : premises_in(trial.what_if->model(), prediction)) {
        if (std::ranges::count(premises, sentence) == 0) premises.push_back(sentence);
      }
    }
    if (!premises.empty())
      sections.push_back({.heading = "This takes for granted:", .paragraphs = premises, .indent = {2, 4}});
  }
  print_sections(out, sections);
}

// A row of CSV and JSON. A cell is a string, an integer or null.
Json row_of(const TrialPredictions& trial, const Prediction& prediction, const Outlook& outlook,
            std::size_t stat) {
  const Trace& trace = trial.numbers.report->trace();
  const JobSet& set = *outlook.party->set;
  const std::string name = outlook.party->is_other_work ? party_title(trace, *outlook.party) : set.name;
  const Outlook::Figure& figure = outlook.figures.at(stat);
  const auto predicted = [&](Nanos time) { return outlook.is_predicted ? Json(time.count()) : Json(); };
  return Json{{"change", prediction.changes.empty() ? "none" : text_of(prediction.changes)},
              {"point", or_null(trial.numbers.point_of(set.trial))},
              {"task", set.trial ? Json(name) : Json()},
              {"range", set.trial ? Json() : Json(name)},
              {"metric", "job_time"},
              {"stat", name_of(Outlook::stats.at(stat))},
              {"measured_ns", figure.measured.count()},
              {"replayed_ns", figure.replayed.count()},
              {"predicted_ns", predicted(figure.predicted)},
              {"low_ns", predicted(figure.low)},
              {"high_ns", predicted(figure.high)},
              {"trace", trial.numbers.report->path},
              {"jobs", outlook.jobs},
              {"no_prediction", prediction.obstacle ? Json(obstacle_text(trace, prediction)) : Json()},
              {"assumes", prediction.premises.empty()
                              ? Json()
                              : Json(joined(premises_in(trial.what_if->model(), prediction), " "))}};
}

template <class Visit>
void for_each_row(std::span<const TrialPredictions> trials, const Visit& visit) {
  for (const TrialPredictions& trial : trials) {
    for (const Prediction& prediction : trial.predictions) {
      for (const Outlook& outlook : prediction.outlooks) {
        for (std::size_t stat = 0; stat < outlook.figures.size(); ++stat)
          visit(row_of(trial, prediction, outlook, stat));
      }
    }
  }
}

void print_as_csv(std::ostream& out, std::span<const TrialPredictions> trials) {
  constexpr std::array columns{"change",  "point",       "task",        "range",         "metric",
                               "stat",    "measured_ns", "replayed_ns", "predicted_ns",  "low_ns",
                               "high_ns", "trace",       "jobs",        "no_prediction", "assumes"};
  CsvWriter csv(out);
  for (const char* column : columns) csv.text(column);
  csv.end_row();
  for_each_row(trials, [&](const Json& row) {
    for (const char* column : columns) {
      const Json& cell = row.at(column);
      if (cell.is_number()) {
        csv.integer(cell.get<std::int64_t>());
      } else {
        csv.text(cell.is_null() ? "" : cell.get<std::string>());
      }
    }
    csv.end_row();
  });
}

}  // namespace

void print_predictions(std::ostream& out, std::span<const TrialPredictions> trials, Format format) {
  if (format == Format::table) {
    print_for_people(out, trials);
  } else if (format == Format::csv) {
    print_as_csv(out, trials);
  } else {
    Json document{{"predictions", Json::array()}};
    for_each_row(trials, [&](const Json& row) { document["predictions"].push_back(row); });
    print_json(out, document);
  }
}

}  // namespace gpuwait
