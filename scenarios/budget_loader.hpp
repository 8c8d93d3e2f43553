#pragma once

#include <string>
#include <vector>

#include "analysis/gate/budget.hpp"

namespace gpuwait {

// A file of one or more [[expect]] tables. Anything else is an InputError.
std::vector<Budget> load_budgets(const std::string& path);

}  // namespace gpuwait
