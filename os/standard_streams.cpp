#include "os/standard_streams.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <system_error>
#include <utility>

#include "text/error.hpp"

namespace gpuwait {
namespace {

bool is_input_claimed = false;
bool is_output_claimed = false;
int claimed_output = -1;

}  // namespace

std::string input_name(const std::filesystem::path& path) {
  return is_standard_stream(path) ? "standard input" : path.string();
}

std::string output_name(const std::filesystem::path& path) {
  return is_standard_stream(path) ? "standard output" : path.string();
}

void claim_standard_input(const std::string& what) {
  if (std::exchange(is_input_claimed, true))
    throw InputError("-: standard input can be read only once; give the others as files");
  if (::isatty(STDIN_FILENO) != 0)
    throw InputError("-: standard input is a terminal; pipe " + what + " into gpuwait, or name a file");
}

int claim_standard_output() {
  if (is_output_claimed) return claimed_output;
  std::cout.flush();
  claimed_output = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (claimed_output < 0 || ::dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    throw std::system_error(errno, std::generic_category());
  is_output_claimed = true;
  return claimed_output;
}

void release_standard_output() {
  if (claimed_output >= 0) ::close(std::exchange(claimed_output, -1));
}

}  // namespace gpuwait
