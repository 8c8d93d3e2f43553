#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace gpuwait {

// The scripts in cli/shell call `gpuwait --complete WORD...`, where the last word is the one being typed.
inline constexpr const char* completion_argument = "--complete";

// Prints "words", "files" if a file's name may stand there too, or "command" inside another program's command
// line. Then the words that fit, one to a line.
void print_completions(std::ostream& out, const CLI::App& app, std::vector<std::string> words);

}  // namespace gpuwait
