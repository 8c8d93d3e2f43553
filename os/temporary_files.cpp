#include "os/temporary_files.hpp"

#include <unistd.h>

#include <array>
#include <atomic>

namespace gpuwait::file {
namespace {

// Several times as many as any command has at once.
std::array<std::atomic<const char*>, 64> paths{};

void replace(const char* old, const char* with) {
  for (std::atomic<const char*>& slot : paths) {
    if (const char* expected = old; slot.compare_exchange_strong(expected, with)) return;
  }
}

}  // namespace

void remember_temporary(const char* path) { replace(nullptr, path); }

void forget_temporary(const char* path) { replace(path, nullptr); }

void remove_temporary_files() {
  for (const std::atomic<const char*>& slot : paths) {
    if (const char* path = slot) ::unlink(path);
  }
}

}  // namespace gpuwait::file
