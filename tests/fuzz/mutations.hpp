#pragma once

// Changes that keep a file well formed, and so reach the code behind its parser.

#include <random>
#include <string>

namespace gpuwait::test {

// Changes a cell of an SQLite database, or copies or deletes a row. Empty if the database does not allow it.
std::string with_a_row_changed(std::string database, std::minstd_rand& random);

// Replaces a run of digits.
std::string with_a_number_changed(std::string text, std::minstd_rand& random);

}  // namespace gpuwait::test
