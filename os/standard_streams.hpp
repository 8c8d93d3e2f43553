#pragma once

#include <filesystem>
#include <string>

// "-" in place of a file's name.
namespace gpuwait {

inline bool is_standard_stream(const std::filesystem::path& path) { return path.native() == "-"; }

// For messages: the path, or "standard input" or "standard output".
std::string input_name(const std::filesystem::path& path);
std::string output_name(const std::filesystem::path& path);

// Call this before reading `what`, such as "a trace", from standard input. Throws an InputError if that is a
// terminal, or has been claimed before.
void claim_standard_input(const std::string& what);

// Sets standard output aside for one file, and returns its descriptor. From the first call on, whatever this
// process and its children print goes to standard error. Throws std::system_error.
int claim_standard_output();

// Closes the claimed descriptor, if there is one, so that its reader sees the end of the file.
void release_standard_output();

}  // namespace gpuwait
