#pragma once

#include <string>
#include <vector>

#include "reports/report.hpp"

namespace gpuwait {

// Notes say what a source lacks, or what follows from how a program is written. They seldom change an answer.
enum class Notes : bool { left_out, included };

// What a reader must know before trusting the figures, each as a sentence after a label such as "PARTIAL:".
std::vector<std::string> warnings_of(const Report& report, Notes notes = Notes::included);

}  // namespace gpuwait
