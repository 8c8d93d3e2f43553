#include "text/pattern.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <string_view>
#include <vector>

#include "text/error.hpp"

// RE2's syntax differs from that of POSIX and GNU in details, so a pattern is rewritten before RE2 reads it.
// Whatever is malformed stays so, for RE2 to report.
namespace gpuwait {
namespace {

// Removes and returns the first characters of `rest`.
std::string take(std::string_view& rest, std::size_t count = 1) {
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(taken.size());
  return std::string(taken);
}

// Reads what follows a "[". In POSIX a backslash is an ordinary member of a set, and so is a leading "]".
std::string read_set(std::string_view& rest) {
  std::string set = '[' + take(rest, rest.starts_with('^') ? 1 : 0);
  for (bool first = true; !rest.empty() && (first || !rest.starts_with(']')); first = false) {
    if (rest.starts_with("[:") && rest.find(":]") != std::string_view::npos) {
      set += take(rest, rest.find(":]") + 2);
    } else if (rest.starts_with("[.") || rest.starts_with("[=")) {
      set += RE2::QuoteMeta(take(rest, 5).substr(2, 1));  // [.a.] and [=a=] stand for a
    } else if (rest.starts_with("\\d")) {
      set += take(rest, 2);
    } else {
      set += rest.starts_with('-') ? take(rest) : RE2::QuoteMeta(take(rest));
    }
  }
  return set + take(rest);
}

// Reads what follows a backslash. A character with no special meaning stands for itself.
std::string read_escape(std::string_view& rest) {
  const std::string letter = take(rest);
  if (letter == "<" || letter == ">") return "\\b";
  if (letter == "`") return "^";
  if (letter == "'") return "$";
  if (letter == "s") return "[[:space:]]";
  if (letter == "S") return "[^[:space:]]";
  if (letter.empty() || letter.find_first_of("bBdDwW") == 0) return '\\' + letter;
  // A back-reference. RE2 would take \12 for an octal number, so the group keeps the digits apart.
  if (letter.find_first_of("123456789") == 0) return "(?:\\" + letter + ')';
  return RE2::QuoteMeta(letter);
}

// Reads a *, +, ? or {m,n}. Returns an empty string if none comes next.
std::string read_repeat(std::string_view& rest) {
  if (rest.substr(0, 1).find_first_of("*+?") == 0) return take(rest);
  if (!rest.starts_with('{')) return "";
  static const RE2 counts(R"(^(\{(?:0*(\d+))?(?:(,)(?:0*(\d+))?)?\}))", RE2::Latin1);
  std::string whole;
  std::string least;
  std::string comma;
  std::string most;
  if (rest.starts_with("{}") ||
      !RE2::PartialMatch({rest.data(), rest.size()}, counts, &whole, &least, &comma, &most))
    return "";
  rest.remove_prefix(whole.size());
  return '{' + (least.empty() ? "0" : least) + comma + most + '}';
}

std::string in_re2_syntax(std::string_view rest) {
  std::string result;
  std::vector<std::size_t> open_groups;  // where each starts in the result
  std::size_t operand = 0;               // where the part starts that a repeat would apply to
  for (bool repeated = false; !rest.empty();) {
    const std::string repeat = read_repeat(rest);
    // In POSIX, a+? means (a+)?.
    if (repeated && !repeat.empty()) result.insert(operand, "(?:") += ')';
    result += repeat;
    repeated = !repeat.empty();
    if (repeated) continue;

    operand = result.size();
    const std::string letter = take(rest);
    if (letter == "(") {
      open_groups.push_back(operand);
      result += "(?:";
    } else if (letter == ")" && !open_groups.empty()) {
      operand = open_groups.back();
      open_groups.pop_back();
      result += letter;
    } else if (letter == "[") {
      result += read_set(rest);
    } else if (letter == "\\") {
      result += read_escape(rest);
    } else {
      result += letter.find_first_of(".^$|") == 0 ? letter : RE2::QuoteMeta(letter);
    }
  }
  return result;
}

std::string problem_of(const RE2& expression) {
  switch (expression.error_code()) {
    case RE2::ErrorBadEscape:
      return "back-references such as \\1 are not supported; write the text out again";
    case RE2::ErrorRepeatSize:
      return "repeats may count up to 1,000, nested ones multiplied, with the lower count first; "
             "use * for a repeat, or a part of the name";
    case RE2::ErrorPatternTooLarge:
      return "this regular expression is too large; use * for a repeat, or a part of the name";
    default:
      // After its colon, RE2's message quotes the rewritten pattern.
      return fmt::format(
          "this is no regular expression ({}); put \\ before a bracket that is part of the name",
          expression.error().substr(0, expression.error().find(':')));
  }
}

}  // namespace

Pattern::Pattern(std::string text, const std::string& place) : text_(std::move(text)) {
  RE2::Options options(RE2::Latin1);  // matches bytes, since a name need not be UTF-8
  options.set_dot_nl(true);
  options.set_log_errors(false);
  compiled_ = std::make_shared<const RE2>(in_re2_syntax(text_), options);
  if (!compiled_->ok()) refuse(fmt::format("{} {:.100}", place, text_), problem_of(*compiled_));
}

bool Pattern::operator()(const std::string& name) const {
  return name.find(text_) != std::string::npos || RE2::PartialMatch(name, *compiled_);
}

}  // namespace gpuwait
