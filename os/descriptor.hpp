#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "text/error.hpp"

namespace gpuwait {

// Passes a system call's result on, or throws its error.
template <class Result>
Result check_system(Result result, const char* doing) {
  if (result < 0) throw RunError(std::string(std::strerror(errno)) + " while " + doing);
  return result;
}

// Both throw std::system_error. A read gives fewer bytes than there is room for only at the end of the file.
std::size_t read_fully(int descriptor, std::span<char> into);
void write_fully(int descriptor, std::string_view bytes);

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_ = -1;
};

}  // namespace gpuwait
