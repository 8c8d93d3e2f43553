#include "collectors/spool/op_names.hpp"

#include <array>
#include <stdexcept>
#include <utility>

// What __cxa_demangle calls, in GCC's libsupc++. Unlike that, it can be stopped; it allocates nothing.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __gcclibcxx_demangle_callback(const char* name,
                                             void (*append)(const char*, std::size_t, void*), void* text);

namespace gpuwait {
namespace {

// A mangled name refers back to its own parts, so 300 characters can stand for terabytes.
constexpr std::size_t longest_name = std::size_t{1} << 20;

}  // namespace

CopyDirection direction_of_copy(std::int64_t kind) {
  using enum CopyDirection;
  // CUPTI tells arrays from other GPU memory, so some directions have several numbers.
  constexpr std::array directions{unknown,   to_device, to_host,   to_device, to_host,        on_device,
                                  on_device, on_device, on_device, on_host,   between_devices};
  return kind >= 0 && std::cmp_less(kind, directions.size()) ? directions.at(kind) : unknown;
}

std::string demangle(const std::string& name) {
  // Without this test a kernel called "f" would come back as "float".
  if (!name.starts_with("_Z")) return name;
  std::string plain;
  const auto append = [](const char* piece, std::size_t size, void* text) {
    if (static_cast<std::string*>(text)->append(piece, size).size() > longest_name)
      throw std::length_error("demangling");
  };
  try {
    return __gcclibcxx_demangle_callback(name.c_str(), append, &plain) == 0 ? plain : name;
  } catch (const std::length_error&) {
    return name;
  }
}

}  // namespace gpuwait
