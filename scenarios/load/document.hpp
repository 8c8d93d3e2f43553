#pragma once

#include <toml++/toml.h>

#include <istream>
#include <string>

// TOML files, with errors that name what users really get wrong.
namespace gpuwait {

// All of an open file. `kind` is "scenario" or "budget".
std::string read_document(std::istream& file, const std::string& path, const std::string& kind);

toml::table parse_document(const std::string& text, const std::string& path);

}  // namespace gpuwait
