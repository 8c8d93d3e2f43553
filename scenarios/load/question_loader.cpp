#include <fmt/format.h>

#include <algorithm>

#include "analysis/metrics/reading.hpp"
#include "scenarios/load/loaders.hpp"

namespace gpuwait {
namespace {

// A relation is expected in nearly every round: a host thread is sometimes late.
constexpr double nearly_always = 0.9;
constexpr double hardly_ever = 0.1;

// The points that a table's `where` selects.
std::vector<std::size_t> selected(const FieldTable& table, const Sweep& sweep) {
  const std::optional<Field> where = table.find("where");
  std::vector<std::size_t> points;
  for (std::size_t i = 0; i < sweep.points().size(); ++i) {
    if (!where || matches(*where, sweep.points()[i])) points.push_back(i);
  }
  if (where && points.empty() && !sweep.changed())
    where->fail("fits no point, since these values never come together; remove one");
  return points;
}

// Whether the table names a task, a step or a process that the file has, but that --set took away.
bool is_left_out(const FieldTable& table, const Sweep& sweep, const std::vector<const Mix*>& mixes) {
  if (!sweep.changed()) return false;
  const auto in_file = [&](const std::string& name) {
    const std::size_t dot = name.rfind('.');
    return sweep.mentions(name.substr(0, name.find('#'))) ||
           (dot != std::string::npos && sweep.mentions(name.substr(0, dot)) &&
            sweep.mentions(name.substr(dot + 1)));
  };
  const std::vector<std::string> absent = absent_from(table, mixes);
  return !absent.empty() && std::ranges::all_of(absent, in_file);
}

double load_bound(const Field& field, const Measure& measure) {
  const auto* metric = std::get_if<MetricMeasure>(&measure);
  const Unit unit = unit_of(measure);
  if (unit == Unit::nanoseconds) return static_cast<double>(field.time().count());
  Quantity bound = field.quantity().value_or(Quantity{.unit = "?"});
  if (unit == Unit::bytes_per_second) {
    if (bound.unit.ends_with("/s")) bound.unit.resize(bound.unit.size() - 2);
    if (const auto bytes = in_bytes(bound)) return *bytes;
    field.fail("is not a bandwidth; write for instance \"20 GB/s\"");
  }
  if (metric != nullptr && metric->as_share && (bound.unit != "%" || bound.number < 0 || bound.number > 100))
    field.fail("must be a share from 0% to 100%; min and max are both shares, or both times");
  if (unit == Unit::ratio && bound.unit == "%") bound = {.number = bound.number / 100};
  const bool per_second = unit == Unit::jobs_per_second && (bound.unit == "/s" || bound.unit == "jobs/s");
  if (!bound.unit.empty() && !per_second) {
    field.fail(metric != nullptr && metric->cause ? R"(must be a share such as "90%"; for a time, add a stat)"
                                                  : "must be a plain number");
  }
  if (metric == nullptr && (bound.number < 0 || bound.number > 1))
    field.fail("must be a share of rounds, such as \"90%\"");
  return bound.number;
}

// Points that give a table's $parameters the same values share one expectation.
void load_expectations(const Field& element, const Sweep& sweep, const std::vector<Mix>& mixes,
                       std::vector<Expectation>& all) {
  const FieldTable table = element.section().owned_by("expect");
  const std::vector<std::size_t> points = selected(table, sweep);
  std::vector<const Mix*> where;
  where.reserve(points.size());
  for (const std::size_t point : points) where.push_back(&mixes[point]);
  std::vector<Expectation> found;
  for (const std::size_t point : points) {
    const FieldTable bound(*element.node().as_table(), "expect", &sweep.points()[point]);
    if (is_left_out(bound, sweep, where)) continue;
    const Expectation here = load_expectation(bound, where);
    if (!applies_to(here.measure, mixes[point])) continue;
    auto same = std::ranges::find_if(found, [&](const Expectation& other) {
      return other.measure == here.measure && other.min == here.min && other.max == here.max;
    });
    if (same == found.end()) same = found.insert(found.end(), here);
    same->points.push_back(static_cast<PointId>(point));
  }
  if (found.empty() && !sweep.changed())
    table.fail("no point has all that this names at once, so it would never be checked; look at `when`");
  all.insert(all.end(), found.begin(), found.end());
}

void check_figure(const Field& field, const std::string& name, const std::vector<std::string>& figures) {
  if (std::ranges::find(figures, name) != figures.end()) return;
  field.fail(fmt::format("refers to \"{}\", which is not under [figures]; {}", name, suggest(name, figures)));
}

// "name", "1.5 * name", "name * 1.5", "0.9", "90%" or "20us".
Operand load_operand(const Field& field, std::string text, const std::vector<std::string>& figures) {
  std::erase(text, ' ');
  std::size_t times = text.find('*');
  if (times != std::string::npos && std::ranges::count(figures, text.substr(0, times)) > 0) {
    text = text.substr(times + 1) + '*' + text.substr(0, times);
    times = text.find('*');
  }
  const std::optional<Quantity> number = parse_quantity(text.substr(0, times));
  if (number && times == std::string::npos) {
    if (number->unit.empty()) return {.factor = number->number};
    if (number->unit == "%") return {.factor = number->number / 100};
    if (const auto time = in_nanoseconds(*number)) return {.factor = *time};
  }
  const bool scaled = number && number->unit.empty();
  const std::string name = scaled ? text.substr(times + 1) : text;
  check_figure(field, name, figures);
  return {.factor = scaled ? number->number : 1, .figure = name};
}

Comparison load_comparison(const Field& field, const std::vector<std::string>& figures) {
  const std::string text = field.text();
  const std::size_t sign = text.find_first_of("<>");
  if (sign == std::string::npos || text.find('=') != std::string::npos)
    field.fail("must compare with < or >, as in \"remedy < 0.5 * problem\"");
  const Operand left = load_operand(field, text.substr(0, sign), figures);
  const Operand right = load_operand(field, text.substr(sign + 1), figures);
  return text[sign] == '<' ? Comparison{left, right} : Comparison{right, left};
}

// Empty if the sentence quotes a figure that was left out. It is then not printed.
std::string load_sentence(const Field& field, const std::vector<std::string>& names,
                          const std::vector<Figure>& kept) {
  const std::string text = field.text();
  bool whole = true;
  for (std::size_t open = 0; (open = text.find('{', open)) != std::string::npos; ++open) {
    const std::size_t close = text.find('}', open);
    if (close == std::string::npos) field.fail("has a { that is never closed; write {name} for a figure");
    const std::string name = text.substr(open + 1, close - open - 1);
    check_figure(field, name, names);
    whole = whole && std::ranges::find(kept, name, &Figure::name) != kept.end();
  }
  return whole ? text : "";
}

Answer load_answer(const FieldTable& table, const std::vector<std::string>& names,
                   const std::vector<Figure>& kept) {
  table.allow({"if", "say", "otherwise"});
  Answer answer{.say = load_sentence(table.require("say", "\"It waited {wait}.\""), names, kept)};
  if (const auto conditions = table.find("if")) {
    for (const Field& condition : conditions->list())
      answer.conditions.push_back(load_comparison(condition, names));
  }
  if (const auto otherwise = table.find("otherwise"))
    answer.otherwise = load_sentence(*otherwise, names, kept);
  return answer;
}

}  // namespace

Expectation load_expectation(const FieldTable& table, const std::vector<const Mix*>& mixes,
                             std::vector<std::string> other_keys) {
  other_keys.insert(other_keys.end(), {"min", "max", "holds"});
  Expectation expectation{.measure = load_measure(table, std::move(other_keys), mixes)};
  if (const auto min = table.find("min")) expectation.min = load_bound(*min, expectation.measure);
  if (const auto max = table.find("max")) expectation.max = load_bound(*max, expectation.measure);
  if (expectation.min && expectation.max && *expectation.min > *expectation.max) {
    table.require("min", "").fail("is above max, so nothing could pass");
  }
  const bool is_relation = std::holds_alternative<RelationMeasure>(expectation.measure);
  const bool bounded = expectation.min || expectation.max;
  const std::optional<Field> holds = table.find("holds");
  if (holds && (bounded || !is_relation))
    holds->fail("goes only with an order or an overlap that has no min or max");
  if (bounded) return expectation;
  if (!is_relation) table.fail("there is no bound; add max or min");
  if (!holds || holds->flag()) {
    expectation.min = nearly_always;
  } else {
    expectation.max = hardly_ever;
  }
  return expectation;
}

Question load_question(const toml::table& document, const Sweep& sweep, const std::vector<Mix>& mixes) {
  const FieldTable top(document, "", nullptr);
  Question question;
  if (const auto text = top.find("question")) question.text = text->text();
  if (const auto expect = top.find("expect")) {
    for (const Field& element : expect->list())
      load_expectations(element, sweep, mixes, question.expectations);
  }

  std::vector<std::string> names;
  const std::optional<Field> figures = top.find("figures");
  for (const Field& figure : figures ? figures->section().fields() : std::vector<Field>{}) {
    names.push_back(figure.key());
    const std::string owner = fmt::format("figure \"{}\"", figure.key());
    const FieldTable table = figure.section().owned_by(owner);
    // After --set a figure may have no point, or several. It is then left out, since its sentence could
    // speak of the wrong one.
    const std::vector<std::size_t> points = selected(table, sweep);
    if (points.size() > 1 && !sweep.changed()) {
      table.fail(fmt::format("{} points fit it; add a `where` that picks one", points.size()));
    }
    if (points.size() != 1) continue;
    const FieldTable bound(*figure.node().as_table(), owner, &sweep.points()[points.front()]);
    if (is_left_out(bound, sweep, {&mixes[points.front()]})) continue;
    question.figures.push_back({.name = figure.key(),
                                .measure = load_measure(bound, {}, {&mixes[points.front()]}),
                                .point = static_cast<PointId>(points.front())});
  }
  for (const FieldTable& table : top.tables("answer")) {
    question.answers.push_back(load_answer(table.owned_by("answer"), names, question.figures));
  }
  // The sentences were written for the file's own values, and could be untrue of others.
  if (sweep.has_new_values()) question.answers.clear();
  return question;
}

}  // namespace gpuwait
