#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

namespace gpuwait {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <class Items, class Convert>
Json array_of(const Items& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

// All ASCII, so that no control character reaches a terminal; bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& value) {
  return value.dump(2, ' ', true, Json::error_handler_t::replace);
}
inline void print_json(std::ostream& out, const Json& document) { out << json_text(document) << '\n'; }

// Prints the same, for a document whose lists are too long to be held in memory.
class JsonStream {
 public:
  explicit JsonStream(std::ostream& out) : out_(&out) {}

  // Begins an object: these members, and last a list of that name, which takes all that comes until close().
  void open(const Json& members, const std::string& list) {
    begin_item();
    *out_ << '{';
    indent_ += "  ";
    for (const auto& [name, value] : members.items())
      print('\n' + json_text(name) + ": " + json_text(value) + ',');
    print('\n' + json_text(list) + ": [");
    indent_ += "  ";
    is_empty_ = true;
  }
  void add(const Json& item) {
    begin_item();
    print(json_text(item));
  }
  void close() {
    indent_.resize(indent_.size() - 4);
    print(std::exchange(is_empty_, false) ? "]\n}" : "\n  ]\n}");
    if (indent_.empty()) *out_ << '\n';
  }

 private:
  void begin_item() {
    if (!indent_.empty()) print(std::exchange(is_empty_, false) ? "\n" : ",\n");
  }
  void print(std::string_view text) {
    for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
      *out_ << text.substr(0, end + 1) << indent_;
    *out_ << text;
  }

  std::ostream* out_;
  std::string indent_;
  bool is_empty_ = true;  // the innermost list
};

}  // namespace gpuwait
