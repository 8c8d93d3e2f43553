#include "reports/document/document.hpp"

#include <algorithm>
#include <array>
#include <ostream>
#include <sstream>
#include <utility>

#include "reports/document/markup.hpp"
#include "reports/document/wording.hpp"
#include "text/printable.hpp"

namespace gpuwait {

void print_sections(std::ostream& out, const std::vector<Section>& sections) {
  for (bool first = true; const Section& section : sections) {
    if (section.heading.empty() && section.empty()) continue;
    const auto print = [&](const std::string& text, std::size_t column) {
      out << std::string(column, ' ') << paragraph(text, section.indent.later, column);
    };
    if (!std::exchange(first, false)) out << '\n';
    if (!section.heading.empty()) print(section.heading, 0);
    for (const auto& [sentence, advice, link] : section.statements) {
      print(sentence, section.indent.first);
      if (!advice.empty()) print(advice, section.indent.later);
    }
    for (const std::string& text : section.paragraphs) print(text, section.indent.first);
    for (const TextTable& table : section.tables) print_table(out, table, Format::table);
  }
}

std::size_t count_lines(const std::vector<Section>& sections) {
  std::ostringstream out;
  print_sections(out, sections);
  return static_cast<std::size_t>(std::ranges::count(out.view(), '\n'));
}

void print_divider(std::ostream& out) { out << '\n' << std::string(page_width, '=') << "\n\n"; }

void write_markdown(std::ostream& out, const std::vector<Section>& sections) {
  const auto write_row = [&](const std::vector<std::string>& cells) {
    for (const std::string& each : cells) out << "| " << markdown_text(each) << ' ';
    out << "|\n";
  };
  for (const Section& section : sections) {
    if (!section.heading.empty()) out << "### " << markdown_text(section.heading) << "\n\n";
    for (const auto& [sentence, advice, link] : section.statements)
      out << markdown_text(joined(std::array{sentence, advice}, " ")) << "\n\n";
    for (const std::string& text : section.paragraphs) out << markdown_text(text) << "\n\n";
    for (const TextTable& table : section.tables) {
      write_row(table.header);
      for (std::size_t column = 0; column < table.header.size(); ++column) out << "|---";
      out << "|\n";
      std::ranges::for_each(table.rows, write_row);
      out << '\n';
    }
  }
}

}  // namespace gpuwait
