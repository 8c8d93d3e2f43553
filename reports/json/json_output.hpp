#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <ostream>

namespace gpuwait {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <class Items, class Convert>
Json array_of(const Items& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

// All ASCII, so that no control character reaches a terminal; bytes that are not UTF-8 become U+FFFD.
inline void print_json(std::ostream& out, const Json& document) {
  out << document.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

}  // namespace gpuwait
