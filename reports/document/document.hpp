#pragma once

#include <cstddef>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "reports/document/table.hpp"

// A report for people is a list of sections, which the terminal, Markdown and the web page each render.
namespace gpuwait {

// A view within the page. The other renderers leave it out.
struct Link {
  std::string text;     // empty if there is no link
  std::string address;  // what follows "#"; reports/html/address.js reads it
};

// A sentence, and what to do about it.
struct Statement {
  std::string sentence;
  std::string advice;  // may be empty
  Link link;
};

// A picture that the page's script draws. The other renderers leave it out.
struct Widget {
  std::string kind;  // a key of `widgets` in reports/html/page.js
  std::string json;
};

// In a terminal, the columns at which a paragraph's first line and its later lines start.
struct Indent {
  std::size_t first = 0;
  std::size_t later = 2;
};

// Every string is plain text. The parts appear in this order, and any may be empty.
struct Section {
  std::string heading;
  std::vector<Statement> statements;
  std::vector<std::string> paragraphs;
  std::vector<TextTable> tables;
  std::optional<Widget> widget;
  Indent indent;

  [[nodiscard]] bool empty() const {
    return statements.empty() && paragraphs.empty() && tables.empty() && !widget;
  }
};

// For a terminal: wrapped to the page's width, with a blank line between sections.
void print_sections(std::ostream& out, const std::vector<Section>& sections);
// How many lines that prints.
std::size_t count_lines(const std::vector<Section>& sections);
// The line between the reports of two traces.
void print_divider(std::ostream& out);

void write_markdown(std::ostream& out, const std::vector<Section>& sections);

// One HTML document that needs no other file and no network. Without a widget it holds no script.
void write_page(std::ostream& out, const std::string& title, const std::vector<Section>& sections);

}  // namespace gpuwait
