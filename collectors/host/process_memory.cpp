#include "collectors/host/process_memory.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <bit>

namespace gpuwait::host {

std::size_t ProcessMemory::copy(Address from, std::span<std::byte> to) const {
  const iovec ours{to.data(), to.size()};
  const iovec theirs{std::bit_cast<void*>(from), to.size()};
  return static_cast<std::size_t>(std::max<ssize_t>(process_vm_readv(pid_, &ours, 1, &theirs, 1, 0), 0));
}

void ProcessMemory::read(Address from, std::span<std::byte> to) {
  constexpr std::size_t most_pages = 256;
  while (!to.empty()) {
    const Address start = from / page_size * page_size;
    if (starts_.size() == most_pages) forget();
    const auto page = static_cast<std::size_t>(std::ranges::find(starts_, start) - starts_.begin());
    if (page == starts_.size()) {
      if (page == pages_.size()) pages_.emplace_back();
      if (copy(start, pages_[page]) != page_size) throw TornRead();
      starts_.push_back(start);
    }
    const std::size_t count = std::min<std::size_t>(to.size(), start + page_size - from);
    std::ranges::copy(std::span(pages_[page]).subspan(from - start, count), to.begin());
    to = to.subspan(count);
    from += count;
  }
}

}  // namespace gpuwait::host
