#pragma once

#include <regex.h>

#include <memory>
#include <string>

namespace gpuwait {

// Finds a POSIX extended regular expression, or else its very text, in a kernel's name: C++ names are full of
// brackets. std::regex would overflow the stack on the longest of them.
class Pattern {
 public:
  // Throws an InputError that begins with `place` if the text is no such expression.
  Pattern(std::string text, const std::string& place);

  bool operator()(const std::string& name) const;

 private:
  std::string text_;
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace gpuwait
