#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

namespace gpuwait {

using Json = nlohmann::ordered_json;

// All ASCII, so that no control character reaches a terminal; bytes that are not UTF-8 become U+FFFD.
inline void print_json(std::ostream& out, const Json& document) {
  out << document.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

}  // namespace gpuwait
