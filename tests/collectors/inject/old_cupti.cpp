// A libcupti.so.13 that lacks functions which gpuwait needs.

#include <cupti_version.h>

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = 26;
  return CUPTI_SUCCESS;
}
