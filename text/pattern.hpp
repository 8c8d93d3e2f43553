#pragma once

#include <functional>
#include <string>

namespace gpuwait {

// Searches a kernel's name for a POSIX extended regular expression, in which \d is a digit. The pattern's
// literal text matches too, because C++ names are full of brackets. A search takes time linear in the name,
// unless the pattern has a back-reference.
class Pattern {
 public:
  // Throws an InputError that begins with `place` if the text is no such expression.
  Pattern(std::string text, const std::string& place);

  bool operator()(const std::string& name) const;

 private:
  std::string text_;
  std::function<bool(const std::string&)> matches_;
};

}  // namespace gpuwait
