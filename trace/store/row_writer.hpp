#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <bit>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "os/time.hpp"
#include "trace/maybe.hpp"
#include "trace/store/checksums.hpp"
#include "trace/store/schema.hpp"

namespace gpuwait::file {

// Appends rows to one table.
class RowWriter {
 public:
  RowWriter(OpenFile& file, const std::string& table)
      : insert_(file.database, insert_statement(file.database, table)), checksum_(&file.checksums[table]) {}

  // One value to a column, in the schema's order. An Interval fills two.
  template <class... Values>
  void add(const Values&... values) {
    column_ = 0;
    (put(values), ...);
    insert_.exec();
    insert_.reset();
  }

 private:
  static std::string insert_statement(const SQLite::Database& database, const std::string& table) {
    const int columns = SQLite::Statement(database, "SELECT * FROM " + table).getColumnCount();
    std::string statement = "INSERT INTO " + table + " VALUES(?";
    for (int column = 1; column < columns; ++column) statement += ",?";
    return statement + ')';
  }

  template <class Value>
    requires std::integral<Value> || std::is_enum_v<Value>
  void put(Value value) {
    insert_.bind(++column_, static_cast<std::int64_t>(value));
    checksum_->add(static_cast<std::int64_t>(value));
  }
  void put(double value) {
    insert_.bind(++column_, value);
    checksum_->add(std::bit_cast<std::int64_t>(value + 0.0));  // SQLite drops the sign of a zero
  }
  void put(Nanos length) { put(length.count()); }
  void put(Time time) { put(time.time_since_epoch()); }
  void put(const Interval& interval) {
    put(interval.start);
    put(interval.end);
  }
  void put(const std::string& text) {
    insert_.bind(++column_, text);
    checksum_->add(text.data(), text.size());
  }
  void put(const std::vector<std::uint8_t>& blob) {
    // SQLite takes a null pointer, which an empty vector has, for NULL.
    insert_.bind(++column_, blob.empty() ? "" : static_cast<const void*>(blob.data()),
                 static_cast<int>(blob.size()));
    checksum_->add(blob.data(), blob.size());
  }
  template <class Value>
  void put(const std::optional<Value>& value) {
    if (value) {
      put(*value);
    } else {
      insert_.bind(++column_);
      checksum_->add_null();
    }
  }
  template <class Value>
  void put(const Maybe<Value>& value) {
    put(value.optional());
  }
  template <class Value>
  void put(const Added<Value>& column) {
    put(column.field);
  }

  SQLite::Statement insert_;
  Checksum* checksum_;
  int column_ = 0;
};

}  // namespace gpuwait::file
