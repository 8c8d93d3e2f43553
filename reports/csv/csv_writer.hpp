#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "os/time.hpp"

namespace gpuwait {

// Writes RFC 4180 a cell at a time. What is absent is an empty cell.
class CsvWriter {
 public:
  explicit CsvWriter(std::ostream& out) : out_(&out) {}

  // Text that a spreadsheet would run as a formula gets an apostrophe in front.
  CsvWriter& text(std::optional<std::string_view> value);
  // As text, except that a number such as -5 stays one.
  CsvWriter& text_or_number(std::string_view value);
  CsvWriter& integer(std::optional<std::int64_t> value);
  CsvWriter& real(std::optional<double> value);
  CsvWriter& nanos(std::optional<Nanos> value);
  CsvWriter& time(std::optional<Time> value);
  void end_row();

 private:
  CsvWriter& cell(std::string_view content);

  std::ostream* out_;
  std::string row_;
  std::size_t cells_ = 0;
};

}  // namespace gpuwait
