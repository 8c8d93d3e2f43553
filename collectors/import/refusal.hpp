#pragma once

#include <stdexcept>

namespace gpuwait::importing {

// Why a file cannot be used, and what to do. open_trace puts the file's name in front. Damage is a Defect.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gpuwait::importing
