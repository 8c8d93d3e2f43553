#pragma once

#include <deque>
#include <iosfwd>

#include "reports/explain/explanation.hpp"

namespace gpuwait {

void print_explanations_json(std::ostream& out, const std::deque<Explanation>& explanations);

}  // namespace gpuwait
