#pragma once

#include <toml++/toml.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "os/time.hpp"
#include "scenarios/load/quantity.hpp"
#include "text/spelling.hpp"

namespace gpuwait {

// The parameters' values at one point.
using Bindings = std::map<std::string, const toml::node*>;

// The plain keys that belong above a file's first table. Further down, TOML gives them to the table above.
inline constexpr std::array<std::string_view, 8> top_keys{"question",  "duration", "rounds", "warmup",
                                                          "round_gap", "timeout",  "seed",   "mps"};

class FieldTable;

// One value of a scenario file, with any $parameter replaced. Every reader throws an InputError that says
// where the value stands, what is wrong with it and what to write.
class Field {
 public:
  Field(const toml::node& node, std::string key, std::string owner, const Bindings* bindings);

  [[nodiscard]] const toml::node& node() const { return *node_; }
  [[nodiscard]] const std::string& key() const { return key_; }
  // `file:line:column: task "x"`
  [[nodiscard]] std::string place() const;
  // The message is `key = value`, followed by `problem`.
  [[noreturn]] void fail(std::string_view problem) const;

  [[nodiscard]] std::string text() const;
  // Text that can stand for something in a table: not empty, one line, and without `reserved` characters.
  [[nodiscard]] std::string name(std::string_view reserved = "") const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::optional<Quantity> quantity() const;
  [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] int count(int least, int most) const { return static_cast<int>(integer(least, most)); }
  [[nodiscard]] int percent(int least) const;
  [[nodiscard]] Nanos time() const;
  [[nodiscard]] Nanos positive_time() const;
  [[nodiscard]] std::int64_t bytes(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] bool is_word(std::string_view word) const;

  // Several words may stand for one value; messages offer the first, and end with `more`.
  template <class T>
  [[nodiscard]] T choice(std::initializer_list<std::pair<std::string_view, T>> choices,
                         const char* more = "") const {
    std::vector<std::string> offered;
    std::optional<T> last;
    for (const auto& [word, value] : choices) {
      if (is_word(word)) return value;
      if (value != last) offered.emplace_back(word);
      last = value;
    }
    fail("is not known; " + suggest(text(), offered) + more);
  }

  // The elements of a list. Anything else counts as a list of itself.
  [[nodiscard]] std::vector<Field> list() const;
  [[nodiscard]] FieldTable section() const;

 private:
  const toml::node* node_;
  const toml::node* written_;
  std::string key_;
  std::string owner_;
  const Bindings* bindings_;
};

// A table of a scenario file.
class FieldTable {
 public:
  FieldTable(const toml::table& table, std::string owner, const Bindings* bindings)
      : table_(&table), owner_(std::move(owner)), bindings_(bindings) {}

  [[nodiscard]] FieldTable owned_by(std::string owner) const {
    return {*table_, std::move(owner), bindings_};
  }
  [[nodiscard]] const toml::table& node() const { return *table_; }
  [[nodiscard]] const Bindings* bindings() const { return bindings_; }
  [[nodiscard]] std::string place() const;
  [[noreturn]] void fail(std::string_view problem) const;

  // Refuses any other key.
  void allow(const std::vector<std::string>& keys) const;
  [[nodiscard]] bool has(std::string_view key) const { return table_->contains(key); }
  [[nodiscard]] std::optional<Field> find(std::string_view key) const;
  [[nodiscard]] Field require(std::string_view key, std::string_view example) const;
  // In the order of the file.
  [[nodiscard]] std::vector<Field> fields() const;
  // The tables under a key: all of them, and those whose `when` holds.
  [[nodiscard]] std::vector<FieldTable> tables(std::string_view key) const;
  [[nodiscard]] std::vector<FieldTable> active(std::string_view key) const;

 private:
  const toml::table* table_;
  std::string owner_;
  const Bindings* bindings_;
};

// A value as the scenario wrote it, without a string's quotes.
std::string as_written(const toml::node& node);

// Whether two values mean the same, as "1ms" and "1000 us" do.
bool same_value(const toml::node& a, const toml::node& b);

// Whether a table such as { mode = ["a", "b"] } describes the point. A parameter that has no value there
// matches nothing.
bool matches(const Field& selector, const Bindings& point);

}  // namespace gpuwait
