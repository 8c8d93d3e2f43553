#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuwait {

// The bytes of the first character of a text that is not empty, or 0 if that is not UTF-8.
std::size_t utf8_length(std::string_view text);

// Lower case, with hyphens for spaces and underscores: "Per Thread" and "per_thread" give "per-thread".
std::string plain_word(std::string_view word);

// The choice that `word` is probably a slip for.
std::optional<std::string> near_miss(std::string_view word, const std::vector<std::string>& choices);

// `did you mean "x"?`, or else the list of choices.
std::string suggest(std::string_view word, const std::vector<std::string>& choices);

}  // namespace gpuwait
