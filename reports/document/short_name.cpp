#include "reports/document/short_name.hpp"

#include <cctype>

namespace gpuwait {
namespace {

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::string without_scopes(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string kept;
  int depth = 0;
  while (!name.empty()) {
    if (name.starts_with(anonymous)) {
      name.remove_prefix(anonymous.size());
    } else if (name.starts_with("::") && !kept.empty() && is_word_letter(kept.back())) {
      while (!kept.empty() && is_word_letter(kept.back())) kept.pop_back();
      name.remove_prefix(2);
    } else if (name.front() == '(' && depth == 0 && !kept.empty()) {
      break;  // the parameters
    } else {
      depth += static_cast<int>(name.front() == '<') - static_cast<int>(name.front() == '>');
      kept += name.front();
      name.remove_prefix(1);
    }
  }
  return kept;
}

}  // namespace

std::string short_name(std::string_view name, std::size_t longest) {
  if (name.size() <= longest) return std::string(name);
  if (name.starts_with("void ")) name.remove_prefix(5);
  std::string kept = without_scopes(name);
  if (kept.size() <= longest) return kept;
  std::size_t end = longest - 1;
  while (end > 0 && (static_cast<unsigned char>(kept[end]) & 0xC0U) == 0x80) --end;  // not inside a character
  kept.resize(end);
  return kept + "…";
}

}  // namespace gpuwait
