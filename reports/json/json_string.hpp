#pragma once

#include <iomanip>
#include <ostream>
#include <string_view>

#include "text/printable.hpp"

namespace gpuwait {

// A string for JSON that is too large to build as a document. Printable text is UTF-8 and has no control
// characters, so only its quotes and backslashes need escapes.
struct JsonString {
  std::string_view text;

  friend std::ostream& operator<<(std::ostream& out, JsonString string) {
    return out << std::quoted(printable(string.text));
  }
};

}  // namespace gpuwait
