#include "reports/document/markup.hpp"

#include <cctype>

#include "text/printable.hpp"

namespace gpuwait {

std::string xml_text(std::string_view text) {
  std::string result;
  for (const char each : printable(text)) {
    switch (each) {
      case '&':
        result += "&amp;";
        break;
      case '<':
        result += "&lt;";
        break;
      case '>':
        result += "&gt;";
        break;
      case '"':
        result += "&quot;";
        break;
      default:
        result += each;
    }
    // XML has no way to write these two.
    if (result.ends_with("\xef\xbf\xbe") || result.ends_with("\xef\xbf\xbf")) result.back() = '\xbd';
  }
  return result;
}

std::string markdown_text(std::string_view text) {
  const std::string plain = ' ' + printable(text) + ' ';
  const auto in_word = [&](std::size_t at) {
    return std::isalnum(static_cast<unsigned char>(plain[at])) != 0;
  };
  std::string result;
  for (std::size_t at = 1; at + 1 < plain.size(); ++at) {
    const char each = plain[at];
    const bool marks = std::string_view("\\`*[]<>|~&#$").find(each) != std::string_view::npos ||
                       (each == '_' && !(in_word(at - 1) && in_word(at + 1))) ||
                       (at == 1 && (each == '-' || each == '+' || each == '/')) ||
                       ((each == '.' || each == ')') && plain[at + 1] == ' ' && at > 1 &&
                        at == plain.find_first_not_of("0123456789", 1));
    if (marks) result += '\\';
    result += each;
    // Forges find these after the escapes are gone; an empty comment parts them, and shows as nothing.
    const bool opens_link = each == '@' || each == '#' ||
                            (each == ':' && plain[at - 1] != ':' && plain[at + 1] != ':') ||
                            result.ends_with("www");
    if (opens_link && plain[at + 1] != ' ') result += "<!---->";
  }
  return result;
}

}  // namespace gpuwait
