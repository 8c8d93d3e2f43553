#include "reports/document/document.hpp"

#include <algorithm>
#include <ostream>

#include "reports/document/markup.hpp"
#include "reports/html/assets.hpp"

namespace gpuwait {
namespace {

void write_element(std::ostream& out, std::string_view tag, std::string_view text) {
  out << '<' << tag << '>' << xml_text(text) << "</" << tag << ">\n";
}

void write_table(std::ostream& out, const TextTable& table) {
  constexpr std::size_t longest_unbroken = 40;
  out << "<div class=\"table\"><table>\n";
  if (!table.caption.empty()) write_element(out, "caption", table.caption);
  out << "<thead><tr>";
  for (const std::string& cell : table.header) write_element(out, "th", cell);
  out << "</tr></thead>\n<tbody>\n";
  for (std::vector<std::string> row : table.rows) {
    row.resize(std::max(row.size(), table.header.size()));
    out << "<tr>";
    for (const std::string& cell : row)
      out << (cell.size() > longest_unbroken ? "<td class=\"prose\">" : "<td>") << xml_text(cell) << "</td>";
    out << "</tr>\n";
  }
  out << "</tbody></table></div>\n";
  if (table.terms.empty()) return;
  out << "<dl>\n";
  for (const auto& [term, meaning] : table.terms) {
    write_element(out, "dt", term);
    write_element(out, "dd", meaning);
  }
  out << "</dl>\n";
}

void write_statement(std::ostream& out, const Statement& statement) {
  out << "<div class=\"statement\"><p>" << xml_text(statement.sentence);
  if (const auto& [text, address] = statement.link; !text.empty())
    out << " <a href=\"#" << xml_text(address) << "\">" << xml_text(text) << "</a>";
  out << "</p>";
  if (!statement.advice.empty()) write_element(out, "p", statement.advice);
  out << "</div>\n";
}

// A script element cannot use HTML's escapes, and "</script" or "<!--" in it would change where it ends. So
// each "<", which JSON has only inside strings, gets JSON's own escape.
void write_widget(std::ostream& out, const Widget& widget) {
  out << R"(<div data-widget=")" << xml_text(widget.kind) << R"("><script type="application/json">)";
  for (const char each : widget.json) {
    if (each == '<') {
      out << "\\u003c";
    } else {
      out << each;
    }
  }
  out << "</script><noscript>This picture needs JavaScript.</noscript></div>\n";
}

}  // namespace

void write_page(std::ostream& out, const std::string& title, const std::vector<Section>& sections) {
  out << R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
)";
  write_element(out, "title", title);
  out << "<style>\n" << page_style() << "</style>\n</head>\n<body>\n";
  write_element(out, "h1", title);
  for (const Section& section : sections) {
    out << "<section>\n";
    if (!section.heading.empty()) write_element(out, "h2", section.heading);
    for (const Statement& statement : section.statements) write_statement(out, statement);
    for (const std::string& text : section.paragraphs) write_element(out, "p", text);
    for (const TextTable& table : section.tables) write_table(out, table);
    if (section.widget) write_widget(out, *section.widget);
    out << "</section>\n";
  }
  if (std::ranges::any_of(sections, [](const Section& section) { return section.widget.has_value(); }))
    out << "<script>\n" << page_script() << "</script>\n";
  out << "</body>\n</html>\n";
}

}  // namespace gpuwait
