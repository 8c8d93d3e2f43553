#include "collectors/op_names.hpp"

#include <cupti_activity.h>
#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "trace/op.hpp"

namespace gpuwait {

std::string_view copy_name(std::int64_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return "copy to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return "copy to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
      return "copy on device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return "copy between devices";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return host_copy_name;
    default:
      return "copy";
  }
}

std::string demangle(const std::string& name) {
  // Without this test a kernel called "f" would come back as "float".
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return plain ? plain.get() : name;
}

}  // namespace gpuwait
