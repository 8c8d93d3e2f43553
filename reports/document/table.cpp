#include "reports/document/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <span>
#include <utility>

#include "reports/csv/csv_writer.hpp"
#include "reports/document/wording.hpp"
#include "reports/json/json_output.hpp"
#include "text/printable.hpp"

namespace gpuwait {
namespace {

using Lines = std::vector<std::vector<std::string>>;

// The header, then the rows, all of one length.
Lines lines_of(const TextTable& table) {
  Lines lines{table.header};
  lines.insert(lines.end(), table.rows.begin(), table.rows.end());
  std::size_t columns = 0;
  for (const auto& line : lines) columns = std::max(columns, line.size());
  for (auto& line : lines) line.resize(columns);
  return lines;
}

void print_aligned(std::ostream& out, Lines lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      line[i] = printable(line[i]);
      widths[i] = std::max(widths[i], display_width(line[i]));
    }
  }
  for (const auto& line : lines) {
    std::string text;
    for (std::size_t i = 0; i < line.size(); ++i) {
      text += line[i] + std::string(widths[i] - display_width(line[i]) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    out << text << '\n';
  }
}

void print_wrapped(std::ostream& out, Lines lines, std::span<const std::size_t> widths) {
  std::vector<std::string>& header = lines.front();
  header.at(widths.size()) = joined(std::span(header).subspan(widths.size()), ", and ");
  header.resize(widths.size() + 1);
  for (const auto& line : lines) {
    std::size_t indent = 0;
    for (std::size_t i = 0; i < widths.size(); indent += widths[i++])
      out << fmt::format("{:{}}", printable(line[i]), widths[i]);
    for (std::size_t i = widths.size(); i < line.size(); ++i)
      out << std::string(i == widths.size() ? 0 : indent, ' ') << paragraph(line[i], indent, indent);
  }
}

void print_csv(std::ostream& out, const Lines& lines) {
  CsvWriter csv(out);
  for (const auto& line : lines) {
    for (const std::string& cell : line) csv.text_or_number(cell);
    csv.end_row();
  }
}

Json objects_of(const Lines& lines) {
  Json objects = Json::array();
  for (std::size_t row = 1; row < lines.size(); ++row) {
    Json object = Json::object();
    for (std::size_t i = 0; i < lines[row].size(); ++i) object[lines.front()[i]] = lines[row][i];
    objects.push_back(std::move(object));
  }
  return objects;
}

}  // namespace

void print_table(std::ostream& out, const TextTable& table, Format format) {
  switch (format) {
    case Format::table:
      if (table.fixed_widths.empty()) {
        print_aligned(out, lines_of(table));
      } else {
        print_wrapped(out, lines_of(table), table.fixed_widths);
      }
      break;
    case Format::csv:
      print_csv(out, lines_of(table));
      break;
    case Format::json:
      print_json(out, objects_of(lines_of(table)));
      break;
  }
}

}  // namespace gpuwait
