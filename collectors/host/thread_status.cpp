#include "collectors/host/thread_status.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdlib>

namespace gpuwait::host {
namespace {

using FileText = std::array<char, 512>;

bool read_start(const Descriptor& file, FileText& text) {
  text = {};
  return pread(file.get(), text.data(), text.size() - 1, 0) > 0;
}

// Decimal, or hexadecimal after 0x.
std::vector<Address> numbers_in(const FileText& text) {
  std::vector<Address> numbers;
  char* end = nullptr;
  for (const char* at = text.data();; at = end) {
    const Address number = std::strtoull(at, &end, 0);
    if (end == at) return numbers;
    numbers.push_back(number);
  }
}

struct SystemCall {
  long number;
  std::string_view name;
  ThreadState state;
  // It is only a timer if this argument, a count of files, is zero.
  std::optional<std::size_t> files;
};

// The name of each is that of its function in the C library.
constexpr auto system_calls = [] {
  using enum ThreadState;
  return std::to_array<SystemCall>({
      {-1, "page fault", on_io},
      {SYS_futex, "futex", on_lock},
      {SYS_flock, "flock", on_lock},
      {SYS_semtimedop, "semop", on_lock},
      {SYS_nanosleep, "sleep", on_timer},
      {SYS_clock_nanosleep, "sleep", on_timer},
      {SYS_pselect6, "select", on_io, 0},
      {SYS_ppoll, "poll", on_io, 1},
      {SYS_epoll_pwait, "epoll_wait", on_io},
#ifdef SYS_select  // newer architectures have only the three above
      {SYS_select, "select", on_io, 0},
      {SYS_poll, "poll", on_io, 1},
      {SYS_epoll_wait, "epoll_wait", on_io},
#endif
      {SYS_read, "read", on_io},
      {SYS_readv, "read", on_io},
      {SYS_pread64, "read", on_io},
      {SYS_preadv, "read", on_io},
      {SYS_write, "write", on_io},
      {SYS_writev, "write", on_io},
      {SYS_pwrite64, "write", on_io},
      {SYS_pwritev, "write", on_io},
      {SYS_fsync, "fsync", on_io},
      {SYS_fdatasync, "fsync", on_io},
      {SYS_msync, "msync", on_io},
      {SYS_openat, "open", on_io},
      {SYS_close, "close", on_io},
      {SYS_newfstatat, "stat", on_io},
      {SYS_statx, "stat", on_io},
      {SYS_getdents64, "readdir", on_io},
      {SYS_recvfrom, "recv", on_io},
      {SYS_recvmsg, "recv", on_io},
      {SYS_sendto, "send", on_io},
      {SYS_sendmsg, "send", on_io},
      {SYS_connect, "connect", on_io},
      {SYS_accept, "accept", on_io},
      {SYS_accept4, "accept", on_io},
      {SYS_io_getevents, "io_getevents", on_io},
      {SYS_io_uring_enter, "io_uring_enter", on_io},
      {SYS_wait4, "wait", asleep},
      {SYS_waitid, "wait", asleep},
      {SYS_ioctl, "ioctl", asleep},
      {SYS_mmap, "mmap", asleep},
      {SYS_munmap, "munmap", asleep},
  });
}();

// `numbers` are the call's, its arguments if it has any, the stack pointer and the program counter.
ThreadStatus::Doing asleep_in(const std::vector<Address>& numbers) {
  ThreadStatus::Doing doing{.state = ThreadState::asleep,
                            .stack_pointer = numbers[numbers.size() - 2],
                            .program_counter = numbers.back()};
  const auto* call = std::ranges::find(system_calls, static_cast<long>(numbers[0]), &SystemCall::number);
  if (call == system_calls.end()) return doing;
  const bool is_timer = call->files && numbers[1 + *call->files] == 0;
  doing.state = is_timer ? ThreadState::on_timer : call->state;
  doing.system_call = is_timer ? "sleep" : call->name;
  if (call->number == SYS_futex) doing.futex = numbers[1];
  return doing;
}

}  // namespace

ThreadStatus::ThreadStatus(pid_t pid, pid_t thread) {
  const auto opened = [&](const char* name) {
    return Descriptor(
        open(fmt::format("/proc/{}/task/{}/{}", pid, thread, name).c_str(), O_RDONLY | O_CLOEXEC));
  };
  schedstat_ = opened("schedstat");
  syscall_ = opened("syscall");
  stat_ = opened("stat");
}

std::optional<ThreadStatus::Schedule> ThreadStatus::schedule() const {
  FileText text;
  const std::vector<Address> numbers =
      read_start(schedstat_, text) ? numbers_in(text) : std::vector<Address>();
  if (numbers.size() < 3 || numbers[2] == 0) return std::nullopt;
  return Schedule{Nanos(numbers[0]), Nanos(numbers[1]), static_cast<std::int64_t>(numbers[2])};
}

std::optional<ThreadStatus::Doing> ThreadStatus::doing() const {
  FileText text;
  if (read_start(syscall_, text)) {
    const std::vector<Address> numbers = numbers_in(text);
    if (numbers.size() < 3) return Doing{ThreadState::running};
    if (numbers.back() != 0) return asleep_in(numbers);
  }
  // Its state follows its name, which can hold anything.
  const std::string_view line = read_start(stat_, text) ? text.data() : "";
  const std::size_t name_end = line.rfind(") ");
  const char letter = name_end == std::string_view::npos ? 'X' : text.at(name_end + 2);
  if (letter == 'X' || letter == 'Z') return std::nullopt;
  return Doing{letter == 'R' ? ThreadState::running : ThreadState::asleep};
}

}  // namespace gpuwait::host
