#pragma once

#include <memory>
#include <string>

namespace re2 {
class RE2;
}

namespace gpuwait {

// Searches a kernel's name for a POSIX extended regular expression, in which \d is a digit. The pattern's
// literal text matches too, because C++ names are full of brackets. A search takes time linear in the name.
class Pattern {
 public:
  // Throws an InputError that begins with `place` if the text is no such expression.
  Pattern(std::string text, const std::string& place);

  bool operator()(const std::string& name) const;

 private:
  std::string text_;
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace gpuwait
