#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace gpuwait::importing {

// Why a file cannot be used, and what to do. Damage is a Defect.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The file is sound JSON of another kind, such as a program's settings.
class OtherJson : public Refusal {
 public:
  using Refusal::Refusal;
};

// Throws a Refusal for more than `limit` bytes.
void check_size(std::uint64_t size, std::uint64_t limit);

[[noreturn]] void refuse_truncated(std::uint64_t size);

// Call this in a catch block. If reading a file can cause the exception, it becomes an InputError that starts
// with the file's name.
[[noreturn]] void rethrow_about(const std::string& name);

}  // namespace gpuwait::importing
