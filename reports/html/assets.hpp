#pragma once

#include <string_view>

// The files of this folder that the build puts inside the program.
namespace gpuwait {

std::string_view page_style();
// Defines `palette`, and draws every widget of the page.
std::string_view page_script();

}  // namespace gpuwait
