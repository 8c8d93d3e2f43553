#pragma once

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "os/time.hpp"
#include "trace/id.hpp"
#include "trace/maybe.hpp"
#include "trace/store/checksums.hpp"
#include "trace/store/schema.hpp"
#include "trace/store/untrusted_database.hpp"

namespace gpuwait::file {

// Reads one table of an untrusted file, row by row and column by column. A value of the wrong type, or one
// that its field cannot hold, is a Defect.
class RowReader {
 public:
  RowReader(OpenFile& file, std::string table);

  bool next();
  // By the last row's number, but no more than the file has room for.
  [[nodiscard]] std::size_t rows_to_expect() const;

  // The next columns, one to a field. An Interval takes two.
  template <class... Fields>
  void read(Fields&&... fields) {
    (take(fields), ...);
  }

  // Takes the `id` column, which must count from 0, and adds a row to be filled in.
  template <class Id, class Row>
  Row& added_to(Table<Id, Row>& table) {
    Id id{};
    take(id);
    if (index_of(id) != table.size()) fail("is out of sequence: a row is missing");
    return table[table.add({})];
  }

  // Takes a column that must name a row of `table`.
  template <class Id, class Row>
  Row& named_in(Table<Id, Row>& table) {
    Id id{};
    take(id);
    if (!table.has(id)) fail("names a row that does not exist");
    return table[id];
  }

  // For a table with no `id` column, where a row's position is its id.
  void expect_position(std::size_t rows_before) const;

  // Blames the column that was read last.
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  template <class Field>
  void take(Field& field) {
    convert(select_.getColumn(++column_), field);
  }
  void take(Interval& interval) { read(interval.start, interval.end); }
  template <class Field>
  void take(Added<Field>& column) {
    if (column_ + 1 < select_.getColumnCount()) take(column.field);
  }

  template <std::integral Integer>
  void convert(const SQLite::Column& cell, Integer& field) const {
    if (!cell.isInteger()) fail("is not an integer");
    const std::int64_t value = cell.getInt64();
    checksum_->add(value);
    if (!std::in_range<Integer>(value)) fail("is out of range");
    field = static_cast<Integer>(value);
  }
  template <class Enum>
    requires std::is_enum_v<Enum>
  void convert(const SQLite::Column& cell, Enum& field) const {
    std::underlying_type_t<Enum> number{};
    convert(cell, number);
    field = static_cast<Enum>(number);
  }
  template <class Field>
  void convert(const SQLite::Column& cell, std::optional<Field>& field) const {
    field.reset();
    if (!skip_null(cell)) convert(cell, field.emplace());
  }
  template <class Field>
  void convert(const SQLite::Column& cell, Maybe<Field>& field) const {
    field.reset();
    if (skip_null(cell)) return;
    convert(cell, *field);
    if (!field) fail("is out of range");
  }
  [[nodiscard]] bool skip_null(const SQLite::Column& cell) const;
  void convert(const SQLite::Column& cell, bool& field) const;
  void convert(const SQLite::Column& cell, double& field) const;
  void convert(const SQLite::Column& cell, Nanos& field) const;
  void convert(const SQLite::Column& cell, Time& field) const;
  void convert(const SQLite::Column& cell, std::string& field) const;
  void convert(const SQLite::Column& cell, std::vector<std::uint8_t>& field) const;

  const SQLite::Database* database_;
  std::string table_;
  SQLite::Statement select_;  // the rowid, then every column
  Checksum* checksum_;
  std::int64_t rowid_ = -1;
  int column_ = 0;
  mutable TextAllowance allowance_;
};

}  // namespace gpuwait::file
