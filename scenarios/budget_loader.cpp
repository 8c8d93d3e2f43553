#include "scenarios/budget_loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>

#include "analysis/gate/job_samples.hpp"
#include "scenarios/load/document.hpp"
#include "scenarios/load/loaders.hpp"
#include "text/error.hpp"
#include "text/pattern.hpp"

namespace gpuwait {
namespace {

std::optional<Selector> load_selector(const FieldTable& table) {
  const std::optional<Field> kernel = table.find("kernel");
  const std::optional<Field> range = table.find("range");
  if (!kernel && !range) return std::nullopt;
  const Field& field = kernel ? *kernel : *range;
  if ((kernel && range) || table.has("task"))
    field.fail("is one choice too many; keep one of task, kernel and range");
  if (field.text().empty()) field.fail("is empty; write a name");
  if (range) return Selector{Selector::Kind::range, field.text()};
  std::ignore = Pattern(field.text(), field.place() + ": kernel");
  return Selector{Selector::Kind::pattern, field.text()};
}

// A trace keeps its parameters as text.
bool is_at(const Field& where, const Point& point) {
  toml::table values;
  Bindings bindings;
  for (const Parameter& each : point.parameters)
    bindings[each.name] = &values.insert(each.name, each.value).first->second;
  return matches(where, bindings);
}

bool has_value(const Point& point, const std::string& name, const Field& value) {
  return std::ranges::any_of(point.parameters, [&](const Parameter& each) {
    return each.name == name && same_value(value.node(), toml::value(each.value));
  });
}

}  // namespace

std::vector<Budget> load_budgets(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("--budget {}: {}", path, std::strerror(errno)));
  const auto document =
      std::make_shared<toml::table>(parse_document(read_document(file, path, "budget"), path));
  const FieldTable top(*document, "", nullptr);
  for (const Field& field : top.fields()) {
    if (field.key() != "expect")
      throw InputError(
          fmt::format("{}: \"{}\" has no meaning here; a budget file holds only [[expect]] tables",
                      field.place(), field.key()));
  }
  std::vector<Budget> budgets;
  for (const FieldTable& each : top.tables("expect")) {
    const FieldTable table = each.owned_by("expect");
    const std::optional<Selector> selector = load_selector(table);
    const Expectation bounds = load_expectation(table, {}, {"kernel", "range", "reason"});
    Budget& budget = budgets.emplace_back(Budget{bounds.measure, selector, {}, bounds.min, bounds.max});
    if (is_of_jobs(budget.measure) && !std::get<MetricMeasure>(budget.measure).subject && !selector)
      budget.selector = Selector{Selector::Kind::jobs};
    if (const std::optional<Field> where = table.find("where")) {
      for (const Field& list : where->section().fields()) {
        if (!list.node().is_array()) continue;
        for (const Field& value : list.list()) {
          budget.listed.push_back({value.place(), [document, list, value](const Point& point) {
                                     return has_value(point, list.key(), value) ||
                                            has_value(point, list.key(), list);
                                   }});
        }
      }
      budget.where = [document, where](const Point& point) { return is_at(*where, point); };
    }
  }
  if (budgets.empty())
    throw InputError(path + ": there is no [[expect]] table, so there is nothing to check");
  return budgets;
}

}  // namespace gpuwait
