#include "reports/csv/csv_writer.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <ostream>

#include "text/printable.hpp"

namespace gpuwait {
namespace {

bool is_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() && std::isfinite(value);
}

}  // namespace

CsvWriter& CsvWriter::text(std::optional<std::string_view> value) {
  std::string content = printable_lines(value.value_or(""));
  if (content.find_first_of("=+-@\t\r") == 0) content.insert(0, "'");
  if (content.find_first_of(",\"\r\n") == std::string::npos) return cell(content);
  std::string quoted = "\"";
  for (const char each : content) quoted.append(each == '"' ? 2 : 1, each);
  return cell(quoted + '"');
}

CsvWriter& CsvWriter::text_or_number(std::string_view value) {
  return is_number(value) ? cell(value) : text(value);
}

CsvWriter& CsvWriter::integer(std::optional<std::int64_t> value) {
  return value ? cell(fmt::format_int(*value).c_str()) : cell("");
}

CsvWriter& CsvWriter::real(std::optional<double> value) { return cell(value ? fmt::to_string(*value) : ""); }

CsvWriter& CsvWriter::nanos(std::optional<Nanos> value) { return value ? integer(value->count()) : cell(""); }

CsvWriter& CsvWriter::time(std::optional<Time> value) {
  return value ? nanos(value->time_since_epoch()) : cell("");
}

void CsvWriter::end_row() {
  // Readers skip a blank line, and would lose a row whose only cell is empty.
  if (row_.empty()) row_ = "\"\"";
  row_ += "\r\n";
  *out_ << row_;
  row_.clear();
  cells_ = 0;
}

CsvWriter& CsvWriter::cell(std::string_view content) {
  if (cells_++ > 0) row_ += ',';
  row_ += content;
  return *this;
}

}  // namespace gpuwait
