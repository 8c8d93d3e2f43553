#include "cli/change_option.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scenarios/load/quantity.hpp"
#include "text/error.hpp"
#include "text/pattern.hpp"
#include "text/spelling.hpp"
#include "trace/id.hpp"

namespace gpuwait {
namespace {

// By Change::Kind.
constexpr auto change_examples = std::to_array<std::string_view>(
    {"without=input", "graph", "pinned=25GB/s", "speed=gemm:2", "priority=request:high", "split=gemm:4",
     "sms=request:16", "mps", "alone=request"});

[[noreturn]] void refuse_change(const Change& change, std::string_view problem) {
  throw InputError(fmt::format("--change {}: {}, as in {}", change.text, problem,
                               change_examples.at(index_of(change.kind))));
}

// The index of the word among the names, whose own underscores may be written as hyphens.
std::size_t choose_word(const std::string& text, const std::string& word,
                        std::span<const std::string_view> names, std::string_view what) {
  const auto found = std::ranges::find(names, plain_word(word), plain_word);
  if (found != names.end()) return found - names.begin();
  throw InputError(fmt::format(R"(--change {}: "{}" is not a {}; {})", text, word, what,
                               suggest(word, {names.begin(), names.end()})));
}

double bandwidth_in(const Change& change, const std::string& value) {
  std::optional<Quantity> quantity = parse_quantity(value);
  if (!quantity || !quantity->unit.ends_with("/s"))
    refuse_change(change, "write the bandwidth in bytes a second");
  quantity->unit.resize(quantity->unit.size() - 2);
  const double bytes = in_bytes(*quantity).value_or(0);
  if (bytes < 1e6 || bytes > 1e15) refuse_change(change, "write a bandwidth of at least 1MB/s");
  return bytes;
}

double amount_in(const Change& change, const std::string& value) {
  if (change.kind == Change::Kind::priority && plain_word(value) == "high") return Change::high_priority;
  if (change.kind == Change::Kind::priority && plain_word(value) == "low") return Change::low_priority;
  const std::optional<Quantity> quantity = parse_quantity(value);
  const bool is_number =
      quantity && (quantity->unit.empty() || (quantity->unit == "x" && change.takes_pattern()));
  const double number = is_number ? quantity->number : NAN;
  const auto require = [&](bool holds, std::string_view problem) {
    if (!holds) refuse_change(change, problem);
    return number;
  };
  if (change.kind == Change::Kind::speed)
    return require(number >= 0.01 && number <= 1e6, "end it with a factor from 0.01 to a million");
  const bool is_whole = number == std::floor(number);
  if (change.kind == Change::Kind::priority) {
    return std::max<double>(
        require(is_whole && number <= 0, "end it with high, low, or CUDA's number, which is 0 or negative"),
        Change::high_priority);
  }
  return require(is_whole && number >= 1 && number <= 1e6, "end it with a whole number from 1 to a million");
}

}  // namespace

Change change_option(const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::string value = equals == std::string::npos ? "" : text.substr(equals + 1);
  Change change{.kind = static_cast<Change::Kind>(
                    choose_word(text, text.substr(0, equals), Change::kind_names, "change")),
                .text = text};
  if (change.kind == Change::Kind::graph || change.kind == Change::Kind::mps) {
    if (equals != std::string::npos) refuse_change(change, "it takes no value");
  } else if (change.kind == Change::Kind::pinned) {
    if (equals != std::string::npos) change.amount = bandwidth_in(change, value);
  } else if (value.empty()) {
    refuse_change(change, "it needs a value");
  } else if (change.kind == Change::Kind::without) {
    change.reason = static_cast<Reason>(choose_word(text, value, reason_names, "reason"));
    if (change.reason == Reason::compute)
      throw InputError("--change " + text + ": that is the work itself; speed=REGEX:2 makes kernels faster");
  } else if (change.kind == Change::Kind::alone) {
    change.subject = value;
  } else {
    // A name may have colons of its own.
    const std::size_t colon = value.rfind(':');
    if (colon == 0 || colon == std::string::npos)
      refuse_change(change, "it needs a name, a colon and a value");
    change.subject = value.substr(0, colon);
    change.amount = amount_in(change, value.substr(colon + 1));
    if (change.takes_pattern()) std::ignore = Pattern(change.subject, "--change " + text);
  }
  return change;
}

}  // namespace gpuwait
