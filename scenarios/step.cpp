#include "scenarios/step.hpp"

#include <fmt/format.h>

#include <array>

#include "text/units.hpp"
#include "trace/id.hpp"

namespace gpuwait {
namespace {

std::string words(const KernelStep& kernel) {
  constexpr std::array kinds{"spin", "compute", "memory", "empty", "fused", "persistent"};
  if (kernel.kind == KernelKind::user) return fmt::format("kernel {}", kernel.symbol);
  if (kernel.kind == KernelKind::spin) return fmt::format("spin kernel ({})", format_time(kernel.block_time));
  return fmt::format("{} kernel", kinds.at(index_of(kernel.kind)));
}

std::string words(const CopyStep& copy) {
  constexpr std::array directions{"to device", "to host", "on device"};
  return fmt::format("copy of {} {}", format_bytes(copy.bytes), directions.at(index_of(copy.direction)));
}

std::string words(const MemsetStep& set) { return fmt::format("memset of {}", format_bytes(set.bytes)); }

std::string words(const EventStep& event) {
  constexpr std::array uses{"record of", "wait for", "sync with"};
  return fmt::format("{} event \"{}\"", uses.at(index_of(event.use)), event.event);
}

std::string words(const SyncStep& sync) { return sync.device ? "device sync" : "stream sync"; }

std::string words(const AllocationStep& memory) {
  return fmt::format("{} of \"{}\"", memory.bytes ? "malloc" : "free", memory.buffer);
}

std::string words(const HostTimeStep& host) {
  constexpr std::array kinds{"host work", "sleep", "host function"};
  return fmt::format("{} ({})", kinds.at(index_of(host.kind)), format_time(host.time));
}

std::string words(const LockStep& lock) {
  return fmt::format("{} of lock \"{}\"", lock.take ? "taking" : "release", lock.lock);
}

std::string words(const ContextStep& /*step*/) { return "creation of a context"; }

}  // namespace

std::string describe(const Step& step) {
  return std::visit([](const auto& action) { return words(action); }, step.action);
}

}  // namespace gpuwait
