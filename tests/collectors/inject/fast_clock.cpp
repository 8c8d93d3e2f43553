// Preloaded, it makes the traces' clock run FAST_CLOCK times as fast in every process. Sleeps keep their
// length.

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's header declares it.
int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const auto status = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (clock != CLOCK_MONOTONIC_RAW) return status;
  static const long factor = std::strtol(std::getenv("FAST_CLOCK"), nullptr, 10);
  static const long since = std::strtol(std::getenv("FAST_CLOCK_SINCE"), nullptr, 10);
  const long nanoseconds = time->tv_nsec * factor;
  *time = {((time->tv_sec - since) * factor) + (nanoseconds / 1'000'000'000), nanoseconds % 1'000'000'000};
  return status;
}
