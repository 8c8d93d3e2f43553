#include "text/pattern.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <regex.h>
#include "text/error.hpp"

// RE2's syntax differs from that of POSIX and GNU in details, so a pattern is rewritten before RE2 reads it.
// Whatever is malformed stays so, for RE2 to report.
namespace gpuwait {
namespace {

// RE2 has no back-references. This stands in for one while RE2 checks the rest of the pattern.
constexpr std::string_view back_reference = "(?s:.)";
constexpr std::size_t longest_written_out = 1 << 20;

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
  if (letter.find_first_of("123456789") == 0) return std::string(back_reference);
  return RE2::QuoteMeta(letter);
}

// Reads a *, +, ? or {m,n}, and applies it to the operand. Absent if none comes next. Counts are written out,
// because RE2 takes none over 1,000, and the result stops growing once it is too long.
std::optional<std::string> read_repeat(std::string_view& rest, const std::string& operand) {
  // In POSIX, a+? means (a+)?.
  const std::string group = operand.empty() ? "" : "(?:" + operand + ')';
  if (rest.substr(0, 1).find_first_of("*+?") == 0) return group + take(rest);
  static const RE2 counts(R"(^(\{(\d*)(,?)(\d*)\}))", RE2::Latin1);
  std::string whole;
  std::string least;
  std::string comma;
  std::string most;
  if (rest.starts_with("{}") ||
      !RE2::PartialMatch({rest.data(), rest.size()}, counts, &whole, &least, &comma, &most))
    return std::nullopt;
  rest.remove_prefix(whole.size());
  const std::size_t needed = std::strtoul(least.c_str(), nullptr, 10);
  const std::size_t allowed = most.empty() ? needed : std::strtoul(most.c_str(), nullptr, 10);
  if (operand.empty() || allowed < needed) return group + whole;
  std::string copies = "(?:)";
  for (std::size_t i = 0; i < allowed && copies.size() <= longest_written_out; ++i)
    copies += i < needed ? group : group + '?';
  return comma.empty() || !most.empty() ? copies : copies + group + '*';
}

std::string in_re2_syntax(std::string_view rest) {
  std::string result;
  std::vector<std::size_t> open_groups;  // where each starts in the result
  std::size_t operand = 0;               // where the part starts that a repeat would apply to
  while (!rest.empty() && result.size() <= longest_written_out) {
    if (const std::optional<std::string> repeated = read_repeat(rest, result.substr(operand))) {
      result.replace(operand, std::string::npos, *repeated);
      continue;
    }
    operand = result.size();
    const std::string letter = take(rest);
    if (letter == "(") {
      open_groups.push_back(operand);
      result += "(?:";
      operand = result.size();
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
      if (letter == "|") operand = result.size();
    }
  }
  return result;
}

}  // namespace

Pattern::Pattern(std::string text, const std::string& place) : text_(std::move(text)) {
  RE2::Options options(RE2::Latin1);  // matches bytes, since a name need not be UTF-8
  options.set_dot_nl(true);
  options.set_log_errors(false);
  const std::string rewritten = in_re2_syntax(text_);
  const std::string named = fmt::format("{} {:.100}", place, text_);
  const auto compiled =
      std::make_shared<const RE2>(rewritten.size() > longest_written_out ? "" : rewritten, options);
  const bool refers_back = rewritten.find(back_reference) != std::string::npos;
  if (rewritten.size() > longest_written_out || compiled->error_code() == RE2::ErrorPatternTooLarge ||
      (refers_back && compiled->ProgramSize() > 32'000))
    refuse(named, "with its repeats written out this is too long; use * for a repeat, or a part of the name");
  // After its colon, RE2's message quotes the rewritten pattern.
  if (!compiled->ok()) {
    refuse(named,
           fmt::format("this is no regular expression ({}); put \\ before a bracket that is part of the name",
                       compiled->error().substr(0, compiled->error().find(':'))));
  }
  matches_ = [compiled](const std::string& name) { return RE2::PartialMatch(name, *compiled); };
  if (!refers_back) return;

  // Release 0.1.0 took back-references, so such a pattern still goes to the C library.
  regex_t posix{};
  if (text_.find("\\d") != std::string::npos || regcomp(&posix, text_.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    refuse(named, "a back-reference needs its group before it, and [0-9] in place of \\d");
  const std::shared_ptr<regex_t> owned(new regex_t(posix), [](regex_t* each) {
    regfree(each);
    delete each;
  });
  matches_ = [owned](const std::string& name) {
    return regexec(owned.get(), name.c_str(), 0, nullptr, 0) == 0;
  };
}

bool Pattern::operator()(const std::string& name) const {
  return name.find(text_) != std::string::npos || matches_(name);
}

}  // namespace gpuwait
