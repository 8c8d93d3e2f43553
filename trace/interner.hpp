#pragma once

#include <functional>
#include <map>

#include "trace/id.hpp"

namespace gpuwait {

// Gives equal rows one id. The table must outlive it, and gain rows only through it.
template <class Id, class Row>
class Interner {
 public:
  explicit Interner(Table<Id, Row>& table) : table_(&table) {
    for (const Row& row : table) ids_.emplace(row, table.id_of(row));
  }

  // A Key is a Row, or something that compares with one and makes one, as a string_view does a string.
  template <class Key>
  Id operator()(const Key& key) {
    if (const auto found = ids_.find(key); found != ids_.end()) return found->second;
    return ids_.emplace(Row(key), table_->add(Row(key))).first->second;
  }

 private:
  Table<Id, Row>* table_;
  std::map<Row, Id, std::less<>> ids_;
};

}  // namespace gpuwait
