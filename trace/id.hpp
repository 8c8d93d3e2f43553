#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace gpuwait {

// A row number in one table of a trace. Each is its own type, so that a mix-up fails to compile.
enum class DeviceId : std::uint32_t {};
enum class ProcessId : std::uint32_t {};
enum class StreamId : std::uint32_t {};
enum class PointId : std::uint32_t {};
enum class TrialId : std::uint32_t {};
enum class TaskId : std::uint32_t {};
enum class JobId : std::uint32_t {};
enum class NameId : std::uint32_t {};
enum class ShapeId : std::uint32_t {};
enum class OpId : std::uint32_t {};
enum class CallId : std::uint32_t {};
enum class CodeId : std::uint32_t {};
enum class StackId : std::uint32_t {};

template <class Id>
constexpr std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

// Rows that only their own kind of id can address.
template <class Id, class Row>
class Table {
 public:
  Id add(Row row) {
    rows_.push_back(std::move(row));
    return static_cast<Id>(rows_.size() - 1);
  }
  void reserve(std::size_t rows) { rows_.reserve(rows); }

  Row& operator[](Id id) { return rows_[index_of(id)]; }
  const Row& operator[](Id id) const { return rows_[index_of(id)]; }
  // `row` must be a row of this table, not a copy.
  [[nodiscard]] Id id_of(const Row& row) const { return static_cast<Id>(&row - rows_.data()); }
  [[nodiscard]] bool has(Id id) const { return index_of(id) < rows_.size(); }

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] bool empty() const { return rows_.empty(); }
  auto begin() { return rows_.begin(); }
  auto end() { return rows_.end(); }
  [[nodiscard]] auto begin() const { return rows_.begin(); }
  [[nodiscard]] auto end() const { return rows_.end(); }
  bool operator==(const Table&) const = default;

 private:
  std::vector<Row> rows_;
};

}  // namespace gpuwait
