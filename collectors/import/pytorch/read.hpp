#pragma once

#include <string_view>

#include "collectors/import/profiler_values.hpp"

namespace gpuwait::importing {

// From JSON that lies in a Content. Throws Refusal if it is not PyTorch's or has no GPU work; for damage,
// Defect.
Records read_pytorch(std::string_view json);

}  // namespace gpuwait::importing
