#pragma once

#include <stdexcept>
#include <string>

namespace gpuwait {

// The user's arguments or files are wrong: exit code 2. The message says where, what, and what to do.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void refuse(const std::string& place, const std::string& problem) {
  throw InputError(place + ": " + problem);
}

// There is no usable GPU, or a run broke: exit code 4.
class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gpuwait
