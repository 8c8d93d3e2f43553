#pragma once

#include <deque>
#include <span>

#include "watch/seen_job.hpp"

namespace gpuwait {

// Where jobs lie inside jobs, as steps do in an epoch, one stall counts only for the innermost slow job.
class InnerStalls {
 public:
  // Clears the jobs that would not have been slow without slow ones inside them, of these or of earlier
  // calls.
  void discount(std::span<SeenJob> jobs);

 private:
  std::deque<SeenJob> last_slow_;
};

}  // namespace gpuwait
