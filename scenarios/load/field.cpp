#include "scenarios/load/field.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

#include "scenarios/scenario.hpp"
#include "text/error.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

std::string place_of(const toml::source_region& source, const std::string& owner) {
  std::string place = source.path ? *source.path : "scenario";
  if (!place.starts_with("--set ")) place += fmt::format(":{}:{}", source.begin.line, source.begin.column);
  return owner.empty() ? place : place + ": " + owner;
}

std::string quoted(const toml::node& node) {
  return node.is_string() ? '"' + as_written(node) + '"' : as_written(node);
}

const toml::node& parameter(const std::string& name, const Bindings& bindings, const Field& asker) {
  if (const auto found = bindings.find(name); found != bindings.end()) return *found->second;
  const auto keys = std::views::keys(bindings);
  const std::vector<std::string> names(keys.begin(), keys.end());
  asker.fail(fmt::format(
      "refers to a parameter \"{}\" that has no value here; {}", name,
      near_miss(name, names) ? suggest(name, names) : "give it one under [params], or write $$ for a $"));
}

// Digits that came as text, as from --set. A double would round those above 2^53.
std::optional<std::int64_t> exact_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && rest == text.end() ? std::optional(value) : std::nullopt;
}

std::string canonical_word(const toml::node& node) {
  std::string word = plain_word(as_written(node));
  if (word == "on" || word == "yes") return "true";
  if (word == "off" || word == "no") return "false";
  return word;
}

}  // namespace

Field::Field(const toml::node& node, std::string key, std::string owner, const Bindings* bindings)
    : node_(&node), written_(&node), key_(std::move(key)), owner_(std::move(owner)), bindings_(bindings) {
  const std::string_view text = node.value_or(std::string_view{});
  if (bindings == nullptr || !text.starts_with('$') || text.starts_with("$$")) return;
  node_ = &parameter(std::string(text.substr(1)), *bindings, *this);
  // A parameter's own value is taken as it stands, so that none can refer to itself.
  bindings_ = nullptr;
}

std::string Field::place() const { return place_of(node_->source(), owner_); }

void Field::fail(std::string_view problem) const {
  const std::string origin = node_ == written_ ? "" : fmt::format(" (from {})", as_written(*written_));
  throw InputError(fmt::format("{}: {} = {:.100}{} {}", place(), key_, quoted(*node_), origin, problem));
}

std::string Field::text() const {
  if (node_->is_table() || node_->is_array()) fail("must be a single value; to sweep, use [params]");
  const std::string text = as_written(*node_);
  return bindings_ != nullptr && text.starts_with("$$") ? text.substr(1) : text;
}

std::string Field::name(std::string_view reserved) const {
  std::string name = text();
  if (name.empty() || name.size() > 200) fail("must have 1 to 200 characters");
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) fail("has a control character");
  if (const auto at = name.find_first_of(reserved); at != std::string::npos) {
    fail(fmt::format(R"(may not contain "{}"; use "-" instead)", name[at]));
  }
  return name;
}

bool Field::is_word(std::string_view word) const {
  return node_->is_value() && plain_word(as_written(*node_)) == word;
}

bool Field::flag() const {
  return choice<bool>(
      {{"true", true}, {"on", true}, {"yes", true}, {"false", false}, {"off", false}, {"no", false}});
}

std::optional<Quantity> Field::quantity() const {
  const std::string written = text();
  if (written.find(',') != std::string::npos) {
    fail("has a comma; write decimals with a point, and thousands with nothing between the digits");
  }
  return parse_quantity(written);
}

std::int64_t Field::integer(std::int64_t least, std::int64_t most) const {
  std::optional<std::int64_t> value = exact_integer(text());
  if (const auto number = value ? std::nullopt : quantity(); number && number->unit.empty() &&
                                                             number->number == std::floor(number->number) &&
                                                             std::abs(number->number) <= 0x1p53) {
    value = static_cast<std::int64_t>(number->number);
  }
  if (!value || *value < least || *value > most) {
    fail(fmt::format("must be a whole number from {} to {}", format_count(least), format_count(most)));
  }
  return *value;
}

int Field::percent(int least) const {
  const std::optional<Quantity> value = quantity();
  if (!value || (!value->unit.empty() && value->unit != "%") || value->number < least ||
      value->number > 100 || value->number != std::floor(value->number)) {
    fail(fmt::format("must be a whole percentage from {} to 100, such as \"80%\"", least));
  }
  return static_cast<int>(value->number);
}

Nanos Field::time() const {
  const std::optional<Quantity> value = quantity();
  if (value && value->unit.empty()) {
    if (value->number == 0) return {};
    fail(fmt::format(R"(has no unit; write "{0}us" or "{0}ms")", text()));
  }
  const std::optional<double> nanoseconds = value ? in_nanoseconds(*value) : std::nullopt;
  if (!nanoseconds) fail("is not a time; write a number and ns, us, ms, s or min, such as \"5us\"");
  if (*nanoseconds < 0 || *nanoseconds > static_cast<double>(limit::time.count())) {
    fail("must lie between 0 and one hour");
  }
  return Nanos(std::llround(*nanoseconds));
}

Nanos Field::positive_time() const {
  const Nanos value = time();
  if (value < std::chrono::microseconds(1)) fail("must be at least \"1us\"");
  return value;
}

std::int64_t Field::bytes(std::int64_t least, std::int64_t most) const {
  const std::optional<Quantity> value = quantity();
  const std::optional<double> bytes = value ? in_bytes(*value) : std::nullopt;
  if (!bytes)
    fail("is not a size; write bytes, or a number and KiB, MiB, GiB, kB, MB or GB (Mb and Gb are bits)");
  if (value->unit.empty() && *bytes != std::floor(*bytes))
    fail(fmt::format(R"(has no unit; write "{0}MiB" or "{0}GiB")", text()));
  if (*bytes < static_cast<double>(least) || *bytes > static_cast<double>(most)) {
    fail(fmt::format("must lie between {} and {}", format_bytes(least), format_bytes(most)));
  }
  return std::llround(*bytes);
}

std::vector<Field> Field::list() const {
  if (!node_->is_array()) return {*this};
  std::vector<Field> elements;
  for (const toml::node& element : *node_->as_array())
    elements.emplace_back(element, key_, owner_, bindings_);
  return elements;
}

FieldTable Field::section() const {
  if (!node_->is_table()) fail("must be a table, such as { key = value }");
  return {*node_->as_table(), owner_, bindings_};
}

std::string FieldTable::place() const { return place_of(table_->source(), owner_); }

void FieldTable::fail(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", place(), problem));
}

void FieldTable::allow(const std::vector<std::string>& keys) const {
  for (const auto& [key, value] : *table_) {
    if (std::ranges::find(keys, key.str()) != keys.end()) continue;
    const bool strayed = std::ranges::find(top_keys, key.str()) != top_keys.end();
    throw InputError(fmt::format(
        "{}: the key \"{}\" has no meaning here; {}", place_of(key.source(), owner_), key.str(),
        strayed ? "move it to the top of the file, above the first table" : suggest(key.str(), keys)));
  }
}

std::optional<Field> FieldTable::find(std::string_view key) const {
  const toml::node* node = table_->get(key);
  if (node == nullptr) return std::nullopt;
  return Field(*node, std::string(key), owner_, bindings_);
}

Field FieldTable::require(std::string_view key, std::string_view example) const {
  if (const std::optional<Field> field = find(key)) return *field;
  fail(fmt::format("{0} is missing; add for instance {0} = {1}", key, example));
}

std::vector<Field> FieldTable::fields() const {
  std::vector<std::pair<toml::source_position, std::string>> keys;
  for (const auto& [key, value] : *table_) keys.emplace_back(key.source().begin, key.str());
  std::ranges::sort(keys, [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Field> fields;
  fields.reserve(keys.size());
  for (const auto& [position, key] : keys) fields.emplace_back(*table_->get(key), key, owner_, bindings_);
  return fields;
}

std::vector<FieldTable> FieldTable::tables(std::string_view key) const {
  std::vector<FieldTable> sections;
  const std::optional<Field> field = find(key);
  if (!field) return sections;
  for (const Field& element : field->list()) sections.push_back(element.section());
  return sections;
}

std::vector<FieldTable> FieldTable::active(std::string_view key) const {
  std::vector<FieldTable> sections = tables(key);
  std::erase_if(sections, [](const FieldTable& section) {
    const std::optional<Field> when = section.find("when");
    if (!when) return false;
    if (section.bindings_ == nullptr) when->fail("cannot stand inside a parameter's value; move it out");
    return !matches(*when, *section.bindings_);
  });
  return sections;
}

std::string as_written(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  std::vector<std::string> parts;
  if (const auto* array = node.as_array()) {
    for (const toml::node& element : *array) parts.push_back(quoted(element));
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  if (const auto* table = node.as_table()) {
    for (const auto& [key, value] : *table) parts.push_back(fmt::format("{} = {}", key.str(), quoted(value)));
    return fmt::format("{{ {} }}", fmt::join(parts, ", "));
  }
  return "a date";
}

bool same_value(const toml::node& a, const toml::node& b) {
  const std::optional<Quantity> x = parse_quantity(as_written(a));
  const std::optional<Quantity> y = parse_quantity(as_written(b));
  if (!x || !y) return canonical_word(a) == canonical_word(b);
  if (x->unit == y->unit) return x->number == y->number;
  return std::ranges::any_of(std::array{in_nanoseconds, in_bytes}, [&](const auto convert) {
    const std::optional<double> first = convert(*x);
    const std::optional<double> second = convert(*y);
    return first && second && std::round(*first) == std::round(*second);
  });
}

bool matches(const Field& selector, const Bindings& point) {
  return std::ranges::all_of(selector.section().fields(), [&](const Field& wanted) {
    const auto value = point.find(wanted.key());
    if (value == point.end()) return false;
    const auto is_it = [&](const Field& one) { return same_value(one.node(), *value->second); };
    return is_it(wanted) || std::ranges::any_of(wanted.list(), is_it);
  });
}

}  // namespace gpuwait
