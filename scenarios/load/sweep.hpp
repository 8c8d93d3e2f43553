#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "scenarios/load/field.hpp"
#include "trace/job.hpp"

namespace gpuwait {

// The points of a scenario: its [params] and [[case]] tables, with what --set changes. The document must
// outlive it.
class Sweep {
 public:
  Sweep(const toml::table& document, const std::vector<std::string>& overrides);
  Sweep(const Sweep&) = delete;
  Sweep& operator=(const Sweep&) = delete;
  ~Sweep() = default;

  [[nodiscard]] const std::vector<Bindings>& points() const { return points_; }
  [[nodiscard]] Point point(const Bindings& bindings) const;
  // A key at the top of the file, such as `duration`, that --set replaces.
  [[nodiscard]] std::optional<Field> setting(const std::string& key) const;
  // Whether --set names a parameter, and whether it gives one a value that the file does not.
  [[nodiscard]] bool changed() const { return !replaced_.empty(); }
  [[nodiscard]] bool has_new_values() const { return has_new_values_; }
  // Whether the file calls a task, a step or a process this anywhere, even at a point that --set left out.
  [[nodiscard]] bool mentions(const std::string& name) const;

 private:
  // What the file holds outside [params] and [[case]].
  struct Uses {
    std::set<std::string> substituted;  // parameters, by $name
    std::set<std::string> selected;     // parameters, by `when` or `where`
    std::set<std::string> keys;
    std::set<std::string> names;
  };
  using Values = std::map<std::string, std::vector<const toml::node*>>;

  std::vector<Values> load_cases(const FieldTable& top);
  void declare(const Field& field, Values& values);
  void apply(const std::string& override);
  void add_points(const Values& values, const FieldTable& top);
  void check_selector(const Field& selector) const;
  void check_literal(const Field& value) const;
  void gather_uses(const Field& field);
  void check_uses() const;

  std::vector<std::string> names_;
  std::map<std::string, Field> declarations_;
  Values defaults_;
  Values known_;  // every value in the file
  Values replaced_;
  std::vector<Field> novel_;  // from --set, and nowhere in the file
  Uses uses_;
  std::map<std::string, const toml::node*> settings_;
  std::deque<toml::table> override_documents_;
  std::vector<Bindings> points_;
  bool has_new_values_ = false;
};

}  // namespace gpuwait
