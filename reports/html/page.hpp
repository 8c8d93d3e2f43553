#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "reports/document/table.hpp"

namespace gpuwait {

// A picture that the page's script draws.
struct Widget {
  std::string kind;  // a key of `widgets` in page.js
  std::string json;
};

// Every string is plain text. The parts appear in this order, and any may be empty.
struct Section {
  std::string heading;
  std::vector<std::string> paragraphs;
  std::vector<TextTable> tables;
  std::optional<Widget> widget;
};

// One HTML document that needs no other file and no network. Without a widget it holds no script.
void write_page(std::ostream& out, const std::string& title, const std::vector<Section>& sections);

}  // namespace gpuwait
