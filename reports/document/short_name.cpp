#include "reports/document/short_name.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>

namespace gpuwait {
namespace {

// Telling names apart can compare each with every other.
constexpr std::size_t most_alike = 64;

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// Where the brackets that `text` ends in were opened. Parentheses hide the < and > of expressions inside
// them.
std::size_t opening_of_last(std::string_view text) {
  int round = 0;
  int angle = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    round += static_cast<int>(text[at] == ')') - static_cast<int>(text[at] == '(');
    if (round == 0) angle += static_cast<int>(text[at] == '>') - static_cast<int>(text[at] == '<');
    if (round == 0 && angle == 0) return at;
  }
  return text.size();
}

// The words of a name, without those that only qualify the next, such as namespaces.
std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_letter) - text.begin());
    if (length > 0 && !text.substr(length).starts_with("::")) words.push_back(text.substr(0, length));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return words;
}

// Words that many kernels' template arguments have, and that tell none from another.
bool is_filler(std::string_view word) {
  constexpr auto fillers = std::to_array<std::string_view>({"anonymous",
                                                            "namespace",
                                                            "lambda",
                                                            "operator",
                                                            "const",
                                                            "array",
                                                            "Array",
                                                            "char",
                                                            "int",
                                                            "unsigned",
                                                            "long",
                                                            "bool",
                                                            "true",
                                                            "false",
                                                            "void",
                                                            "TensorIteratorBase",
                                                            "TensorIterator",
                                                            "gpu_kernel_impl",
                                                            "gpu_kernel_impl_nocast",
                                                            "TrivialOffsetCalculator",
                                                            "OffsetCalculator",
                                                            "ReduceOp",
                                                            "func_wrapper_t"});
  return std::isdigit(static_cast<unsigned char>(word.front())) != 0 || std::ranges::count(fillers, word) > 0;
}

// "name<words>" for "result scope::name<arguments>(parameters)". Any other text comes back as it is.
std::string function_in(std::string_view text) {
  std::string_view name = text;
  if (name.ends_with(')')) name = name.substr(0, opening_of_last(name));
  const std::string_view arguments = name.ends_with('>') ? name.substr(opening_of_last(name)) : "";
  name.remove_suffix(arguments.size());
  if (name.size() == text.size() || name.empty() || !is_word_letter(name.back())) return std::string(text);
  std::string kept(words_of(name).back());
  std::vector<std::string_view> seen;
  for (const std::string_view word : words_of(arguments)) {
    if (seen.size() == 8 || is_filler(word) || std::ranges::count(seen, word) > 0) continue;
    kept.append(seen.empty() ? "<" : ", ").append(seen.emplace_back(word));
  }
  return seen.empty() ? kept : kept + '>';
}

bool is_inside_character(std::string_view text, std::size_t at) {
  return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80;
}

// The part of a name that begins with the word, or the piece of a word, in which it differs at `at`.
std::string differing_part(std::string_view name, std::size_t at) {
  constexpr std::size_t most_before = 12;
  constexpr std::size_t most_after = 12;
  const auto is_in_piece = [&](std::size_t index) {
    return is_word_letter(name[index]) && name[index] != '_';
  };
  std::size_t start = at;
  while (start > 0 &&
         ((at - start < most_before && is_in_piece(start - 1)) || is_inside_character(name, start)))
    --start;
  std::size_t end = std::min(at + 1, name.size());
  while (end < name.size() && ((end - at < most_after && is_in_piece(end)) || is_inside_character(name, end)))
    ++end;
  return std::string(name.substr(start, end - start));
}

// Adds parts to each name until no two have the same ones. It begins where they first differ.
void tell_apart(const std::set<std::string_view>& names, std::map<std::string_view, std::string>& parts) {
  if (names.size() < 2) return;
  const std::string_view first = *names.begin();
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(first, *names.rbegin()).in1 - first.begin());
  std::map<std::pair<std::string_view, std::string>, std::set<std::string_view>> by_part;
  for (const std::string_view name : names)
    by_part[{name.substr(at, 1), differing_part(name, at)}].insert(name);
  for (const auto& [key, alike] : by_part) {
    for (const std::string_view name : alike) parts[name] += (parts[name].empty() ? "" : " ") + key.second;
    tell_apart(alike, parts);
  }
}

}  // namespace

std::string short_name(std::string_view name, std::size_t longest) {
  if (name.size() <= longest) return std::string(name);
  std::string kept = function_in(name);
  if (kept.size() <= longest) return kept;
  // A template's first arguments say most. Other names, of library kernels or of files, differ at their ends.
  std::size_t tail = kept.size() - (kept.ends_with('>') ? 0 : longest / 2);
  if (const std::size_t folder = kept.find('/', kept.size() - longest + 1); folder != std::string::npos)
    return "…" + kept.substr(folder);
  std::size_t head = longest - 1 - (kept.size() - tail);
  while (head > 0 && is_inside_character(kept, head)) --head;
  while (is_inside_character(kept, tail)) ++tail;
  return kept.substr(0, head) + "…" + kept.substr(tail);
}

std::vector<std::string> distinct_short_names(std::span<const std::string> names, std::size_t longest) {
  std::vector<std::string> kept;
  std::map<std::string, std::set<std::string_view>> alike;
  for (const std::string& name : names) alike[kept.emplace_back(short_name(name, longest))].insert(name);
  std::map<std::string_view, std::string> parts;
  for (const auto& [text, whole] : alike) {
    if (whole.size() <= most_alike) tell_apart(whole, parts);
  }
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (const std::string& part = parts[names[at]]; !part.empty()) kept[at] += " [" + part + ']';
  }
  return kept;
}

}  // namespace gpuwait
