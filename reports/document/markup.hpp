#pragma once

#include <string>
#include <string_view>

namespace gpuwait {

// Fit for an element of HTML or XML, or for an attribute in double quotes. Line breaks are spelled out.
std::string xml_text(std::string_view text);

// Fit for a line or a table's cell of Markdown: it makes no formatting, link, mention or emoji.
std::string markdown_text(std::string_view text);

}  // namespace gpuwait
