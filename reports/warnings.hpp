#pragma once

#include <string>
#include <vector>

#include "reports/report.hpp"

namespace gpuwait {

// What a reader must know before trusting the figures, each as a sentence after a label such as "PARTIAL:".
std::vector<std::string> warnings_of(const Report& report);

}  // namespace gpuwait
