#include "collectors/cupti/library_choice.hpp"

#include <link.h>

#include <algorithm>
#include <string_view>

#include "os/cuda_driver.hpp"

namespace gpuwait {
namespace {

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// A wheel may hold its libraries under names such as libcupti-1a2b3c4d.so.12.
bool is_library(std::string_view path, const std::string& name) {
  return file_name(path).starts_with(name + ".so") || file_name(path).starts_with(name + '-');
}

bool is_of_cuda_12(std::string_view path) {
  return (is_library(path, "libcudart") || is_library(path, "libcublas")) &&
         file_name(path).find(".so.12") != std::string_view::npos;
}

}  // namespace

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(object->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

std::vector<std::string> cupti_candidates(std::span<const std::string> loaded, const std::string& named,
                                          int driver) {
  // Two copies of CUPTI in one process take each other's hooks in the driver.
  const auto own =
      std::ranges::find_if(loaded, [](const std::string& path) { return is_library(path, "libcupti"); });
  if (own != loaded.end()) return {*own};
  if (!named.empty()) return {named};
  const std::string twelve = "libcupti.so.12";
  const std::string thirteen = "libcupti.so.13";
  if (driver != 0 && driver < cuda_version::v13) return {twelve};
  // A program that asks for its CUPTI later, by this name, then gets ours and no second one.
  if (std::ranges::any_of(loaded, is_of_cuda_12)) return {twelve, thirteen};
  return {thirteen, twelve};
}

}  // namespace gpuwait
