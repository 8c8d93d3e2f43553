#include "os/temporary_files.hpp"

#include <unistd.h>

#include <array>
#include <atomic>

namespace gpuwait {
namespace {

// Several times as many as any command has at once.
std::array<std::atomic<const char*>, 64> temporary_paths{};

void replace_temporary(const char* old, const char* with) {
  for (std::atomic<const char*>& slot : temporary_paths) {
    if (const char* expected = old; slot.compare_exchange_strong(expected, with)) return;
  }
}

}  // namespace

void remember_temporary(const char* path) { replace_temporary(nullptr, path); }

void forget_temporary(const char* path) { replace_temporary(path, nullptr); }

void remove_temporary_files() {
  for (const std::atomic<const char*>& slot : temporary_paths) {
    if (const char* path = slot) ::unlink(path);
  }
}

}  // namespace gpuwait
