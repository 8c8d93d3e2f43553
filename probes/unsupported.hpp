#pragma once

#include "text/error.hpp"

namespace gpuwait {

// This GPU or driver lacks something that a point needs. The point is skipped, and the run goes on.
class Unsupported : public RunError {
 public:
  using RunError::RunError;
};

}  // namespace gpuwait
