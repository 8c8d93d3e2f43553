#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpuwait::test {

using CsvLines = std::vector<std::vector<std::string>>;
using CsvRecord = std::map<std::string, std::string>;

// Strict RFC 4180: every line ends in CRLF.
inline CsvLines parse_csv(std::string_view text) {
  CsvLines lines;
  std::vector<std::string> line(1);
  bool quoted = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (quoted && text.starts_with("\"\"")) {
      line.back() += '"';
      text.remove_prefix(1);
    } else if (text.front() == '"') {
      quoted = !quoted;
    } else if (!quoted && text.front() == ',') {
      line.emplace_back();
    } else if (!quoted && text.starts_with("\r\n")) {
      lines.push_back(std::exchange(line, {""}));
      text.remove_prefix(1);
    } else {
      line.back() += text.front();
    }
  }
  if (quoted || line != std::vector<std::string>(1)) throw std::runtime_error("the last line is unfinished");
  return lines;
}

// The rows under the header, by column name.
inline std::vector<CsvRecord> parse_records(std::string_view text) {
  const CsvLines lines = parse_csv(text);
  std::vector<CsvRecord> records;
  for (std::size_t row = 1; row < lines.size(); ++row) {
    CsvRecord& record = records.emplace_back();
    for (std::size_t i = 0; i < lines[row].size(); ++i) record[lines.front().at(i)] = lines[row][i];
    if (record.size() != lines.front().size()) throw std::runtime_error("a row does not match the header");
  }
  return records;
}

}  // namespace gpuwait::test
