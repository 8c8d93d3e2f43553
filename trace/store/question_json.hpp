#pragma once

#include <string>
#include <string_view>

#include "trace/question.hpp"

namespace gpuwait::file {

std::string encode_question(const Question& question);

// Throws Defect.
Question decode_question(std::string_view json);

}  // namespace gpuwait::file
