#include "scenarios/load/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "reports/csv/columns.hpp"
#include "scenarios/load/document.hpp"
#include "scenarios/scenario.hpp"
#include "text/error.hpp"

namespace gpuwait {
namespace {

constexpr const char* case_name = "case";

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(' ') - first + 1);
}

// On the command line a value is TOML, or else words between commas that need no quotes.
std::string as_toml(const std::string& value, const std::string& origin) {
  for (std::size_t at = 0, length = 0; at < value.size(); at += length) {
    length = utf8_length(std::string_view(value).substr(at));
    if (length == 0) throw InputError(origin + ": this is not UTF-8; write microseconds as us");
  }
  if (value.find_first_of("[{\"'") == 0) {
    check_toml_depth(value, origin);
    return value.starts_with('[') ? value : '[' + value + ']';
  }
  toml::array words;
  std::istringstream stream(value);
  for (std::string word; std::getline(stream, word, ',');) {
    if (!words.empty() && word.size() >= 3 && word[0] == '0' &&
        std::isdigit(static_cast<unsigned char>(word[1])) != 0)
      throw InputError(origin +
                       ": a comma separates values; write thousands with nothing between the digits");
    words.push_back(trimmed(word));
  }
  std::ostringstream text;
  text << words;
  return text.str();
}

bool has_value(const std::vector<const toml::node*>& values, const toml::node& wanted) {
  return std::ranges::any_of(values, [&](const toml::node* value) { return same_value(*value, wanted); });
}

std::string suggest_value(const Field& field, const std::vector<const toml::node*>& values) {
  std::vector<std::string> texts;
  for (const toml::node* value : values) {
    if (std::ranges::find(texts, as_written(*value)) == texts.end()) texts.push_back(as_written(*value));
  }
  return suggest(as_written(field.node()), texts);
}

std::vector<const toml::node*> values_of(const Field& field) {
  std::vector<const toml::node*> values;
  for (const Field& value : field.list()) values.push_back(&value.node());
  if (values.empty()) field.fail("has no value; give it at least one");
  if (values.size() > limit::points) field.fail(fmt::format("has more than {} values", limit::points));
  return values;
}

// --set may give a true-or-false parameter either value, even one that the file never does.
bool flips(const std::vector<const toml::node*>& known, const toml::node& value) {
  return !known.empty() && known.front()->is_boolean() &&
         (same_value(value, toml::value(true)) || same_value(value, toml::value(false)));
}

}  // namespace

Sweep::Sweep(const toml::table& document, const std::vector<std::string>& overrides) {
  const FieldTable top(document, "", nullptr);
  if (top.has(case_name)) names_.emplace_back(case_name);
  if (const auto params = top.find("params")) {
    for (const Field& field : params->section().fields()) declare(field, defaults_);
  }
  std::vector<Values> cases = load_cases(top);
  for (const std::string& override : overrides) apply(override);

  for (Values& values : cases) {
    if (replaced_.contains(case_name) && !has_value(replaced_[case_name], *values[case_name].front()))
      continue;
    for (const auto& [name, replacement] : replaced_) {
      if (name == case_name || !values.contains(name)) continue;
      for (const toml::node* value : replacement) has_new_values_ |= !has_value(values[name], *value);
      values[name] = replacement;
    }
    add_points(values, top);
  }
  check_size_of_points(document, points_);

  for (const Field& field : top.fields()) {
    if (field.key() != "params" && field.key() != case_name) gather_uses(field);
  }
  check_uses();
}

// A file without cases has one, with no name.
std::vector<Sweep::Values> Sweep::load_cases(const FieldTable& top) {
  std::vector<Values> cases;
  for (const FieldTable& table : top.tables(case_name)) {
    Values& values = cases.emplace_back(defaults_);
    const Field name = table.require("name", "\"remedy\"");
    if (has_value(known_[case_name], name.node()))
      name.fail("is the name of an earlier case; choose another");
    if (cases.size() > limit::points) name.fail(fmt::format("is one of more than {} cases", limit::points));
    std::ignore = name.name();
    values[case_name] = {&name.node()};
    known_[case_name].push_back(&name.node());
    for (const Field& field : table.fields()) {
      if (field.key() != "name") declare(field, values);
    }
  }
  if (cases.empty()) cases.push_back(defaults_);
  return cases;
}

void Sweep::declare(const Field& field, Values& values) {
  const std::string& name = field.key();
  if (is_csv_column(name) || name == case_name) {
    field.fail(
        fmt::format("takes the name of a CSV column; call the parameter \"my_{}\", for instance", name));
  }
  if (name == "when" || name == "where") field.fail("has no meaning here; choose points with --set");
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (name.empty() || name.front() == '-' || !std::ranges::all_of(name, allowed)) {
    field.fail("needs a name of letters, digits and underscores");
  }
  if (declarations_.emplace(name, field).second) names_.push_back(name);
  if (declarations_.size() > limit::parameters)
    field.fail(fmt::format("is one of more than {} parameters; write some values out", limit::parameters));
  values[name] = values_of(field);
  std::ranges::copy(values[name], std::back_inserter(known_[name]));
}

void Sweep::apply(const std::string& override) {
  const std::string origin = "--set " + override;
  const std::size_t equals = override.find('=');
  if (equals == std::string::npos) throw InputError(origin + ": write KEY=VALUE, such as duration=5s");
  const std::string key = trimmed(override.substr(0, equals));
  std::vector<std::string> keys = names_;
  keys.insert(keys.end(), {"duration", "rounds", "warmup", "round_gap", "timeout", "seed"});
  if (std::ranges::find(keys, key) == keys.end()) {
    throw InputError(
        fmt::format("{}: the scenario has no parameter \"{}\"; {}", origin, key, suggest(key, keys)));
  }
  try {
    override_documents_.push_back(
        toml::parse("v = " + as_toml(trimmed(override.substr(equals + 1)), origin), origin));
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}: this is not valid TOML: {}; plain words need no quotes, as in block_time=5us,1ms",
                    origin, error.description()));
  }
  const Field field(*override_documents_.back().get("v"), key, "", nullptr);
  const std::vector<const toml::node*> values = values_of(field);
  if (std::ranges::find(names_, key) == names_.end()) {
    if (values.size() > 1) field.fail("takes one value; only a parameter can be swept");
    settings_[key] = values.front();
    return;
  }
  for (const Field& value : field.list()) {
    if (has_value(known_[key], value.node())) continue;
    if (key == case_name) value.fail("is not a case of this scenario; " + suggest_value(value, known_[key]));
    novel_.push_back(value);
  }
  replaced_[key] = values;
}

void Sweep::add_points(const Values& values, const FieldTable& top) {
  double count = 1;
  for (const auto& entry : values) count *= static_cast<double>(entry.second.size());
  if (count += static_cast<double>(points_.size()); count > limit::points) {
    const std::optional<Field> params = top.find("params");
    (params ? params->section() : top)
        .fail(fmt::format("the sweep has {:.0f} points or more, and the limit is {}; shorten a list under "
                          "[params], or choose values with --set",
                          count, limit::points));
  }
  std::vector<Bindings> points(1);
  for (const std::string& name : names_) {
    if (!values.contains(name)) continue;
    std::vector<Bindings> longer;
    for (const Bindings& point : points) {
      for (const toml::node* value : values.at(name)) longer.emplace_back(point)[name] = value;
    }
    points = std::move(longer);
  }
  points_.insert(points_.end(), points.begin(), points.end());
}

Point Sweep::point(const Bindings& bindings) const {
  Point point;
  for (const std::string& name : names_) {
    const auto found = bindings.find(name);
    point.parameters.push_back({name, found == bindings.end() ? "" : as_written(*found->second)});
  }
  return point;
}

std::optional<Field> Sweep::setting(const std::string& key) const {
  const auto found = settings_.find(key);
  if (found == settings_.end()) return std::nullopt;
  return Field(*found->second, key, "", nullptr);
}

void Sweep::check_selector(const Field& selector) const {
  for (const Field& wanted : selector.section().fields()) {
    const auto known = known_.find(wanted.key());
    if (known == known_.end()) wanted.fail("names no parameter; " + suggest(wanted.key(), names_));
    const auto occurs = [&](const Field& value) {
      const auto set = replaced_.find(wanted.key());
      return has_value(known->second, value.node()) || flips(known->second, value.node()) ||
             (set != replaced_.end() && has_value(set->second, value.node()));
    };
    if (occurs(wanted)) continue;
    if (wanted.list().empty()) wanted.fail("has no value; give it at least one");
    for (const Field& value : wanted.list()) {
      if (occurs(value)) continue;
      value.fail("is a value that this parameter never has; " + suggest_value(value, known->second));
    }
  }
}

// A parameter's value is taken as it stands, so a reference in it would be read as plain text.
void Sweep::check_literal(const Field& value) const {
  if (value.node().is_array() || value.node().is_table()) {
    for (const Field& part : value.node().is_array() ? value.list() : value.section().fields())
      check_literal(part);
  } else if (value.text().starts_with('$') && known_.contains(value.text().substr(1))) {
    value.fail("is inside a parameter's value, which cannot refer to a parameter; write the value out");
  }
}

// Walks the document itself, because the parts that `when` switches off are not read at any point.
void Sweep::gather_uses(const Field& field) {
  uses_.keys.insert(field.key());
  if (field.node().is_array()) {
    for (const Field& element : field.list()) gather_uses(element);
  } else if (field.key() == "when" || field.key() == "where") {
    check_selector(field);
    for (const Field& wanted : field.section().fields()) uses_.selected.insert(wanted.key());
  } else if (field.node().is_table()) {
    for (const Field& member : field.section().fields()) gather_uses(member);
  } else {
    const std::string text = field.text();
    if (text.starts_with('$')) uses_.substituted.insert(text.substr(1));
    if (field.key() == "name" || field.key() == "process") uses_.names.insert(text);
  }
}

void Sweep::check_uses() const {
  for (const auto& [name, values] : known_) {
    for (const toml::node* value : values) check_literal(Field(*value, name, "", nullptr));
  }
  for (const Field& value : novel_) {
    check_literal(value);
    // Such a value would switch every `when` off, and is most likely a misspelling.
    if (uses_.selected.contains(value.key()) && !uses_.substituted.contains(value.key()) &&
        !flips(known_.at(value.key()), value.node()))
      value.fail("is not among this scenario's choices; " + suggest_value(value, known_.at(value.key())));
  }
  for (const auto& [name, field] : declarations_) {
    if (uses_.substituted.contains(name) || uses_.selected.contains(name)) continue;
    if (std::ranges::find(top_keys, name) != top_keys.end()) {
      field.fail(fmt::format(
          R"(is a parameter here, and used nowhere; move it above the first table, or write {0} = "${0}" there)",
          name));
    }
    // A misspelt reference gets a better message when it is read.
    const auto declared = [&](const std::string& used) {
      return used.starts_with('$') || known_.contains(used);
    };
    if (uses_.keys.contains(name) && std::ranges::all_of(uses_.substituted, declared))
      field.fail(fmt::format(R"(is used nowhere; write {0} = "${0}" where it should apply)", name));
    // An unused list under [params] repeats the measurement.
    if (defaults_.contains(name)) continue;
    std::vector<std::string> used(uses_.substituted.begin(), uses_.substituted.end());
    used.insert(used.end(), uses_.selected.begin(), uses_.selected.end());
    field.fail("is set by this case and used nowhere; " +
               (near_miss(name, used) ? suggest(name, used) : fmt::format(R"(refer to it as "${}")", name)));
  }
}

bool Sweep::mentions(const std::string& name) const {
  if (name == "main" || uses_.names.contains(name)) return true;
  return std::ranges::any_of(known_, [&](const auto& parameter) {
    return std::ranges::any_of(parameter.second, [&](const toml::node* value) {
      const std::string text = as_written(*value);
      return text == name || text.find(fmt::format(R"(name = "{}")", name)) != std::string::npos;
    });
  });
}

}  // namespace gpuwait
