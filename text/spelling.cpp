#include "text/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cctype>

namespace gpuwait {
namespace {

// Two swapped letters count as one slip.
std::size_t slips_between(const std::string& a, const std::string& b) {
  std::vector<std::vector<std::size_t>> slips(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        slips[i][j] = i + j;
        continue;
      }
      slips[i][j] = std::min(
          {slips[i - 1][j] + 1, slips[i][j - 1] + 1, slips[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        slips[i][j] = std::min(slips[i][j], slips[i - 2][j - 2] + 1);
      }
    }
  }
  return slips.back().back();
}

}  // namespace

std::size_t utf8_length(std::string_view text) {
  const auto length = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(text.front())));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  const auto continues = [](unsigned char byte) { return std::countl_one(byte) == 1; };
  return std::ranges::all_of(text.substr(1, length - 1), continues) ? length : 0;
}

std::string plain_word(std::string_view word) {
  std::string plain;
  for (const unsigned char letter : word) {
    plain += letter == ' ' || letter == '_' ? '-' : static_cast<char>(std::tolower(letter));
  }
  plain.erase(plain.find_last_not_of('-') + 1);
  return plain.erase(0, plain.find_first_not_of('-'));
}

std::optional<std::string> near_miss(std::string_view word, const std::vector<std::string>& choices) {
  constexpr std::size_t longest = 64;
  const std::string plain = plain_word(word.substr(0, longest));
  std::optional<std::string> best;
  std::size_t fewest = std::max<std::size_t>(plain.size() / 3, 1) + 1;
  for (const std::string& choice : choices) {
    const std::size_t slips = slips_between(plain, plain_word(choice.substr(0, longest)));
    if (slips >= fewest) continue;
    fewest = slips;
    best = choice;
  }
  return best;
}

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
  if (const auto meant = near_miss(word, choices)) return fmt::format("did you mean \"{}\"?", *meant);
  return choices.empty() ? "there is none" : fmt::format("choose from {}", fmt::join(choices, ", "));
}

}  // namespace gpuwait
