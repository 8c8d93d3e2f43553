#include "analysis/waits/wait_store.hpp"

#include <utility>

#include "trace/store/varint.hpp"

namespace gpuwait {
namespace {

template <class MaybeConstWait>
auto kind_of(MaybeConstWait& wait) {
  return std::tie(wait.cause, wait.phase, wait.root, wait.confidence, wait.detail);
}

}  // namespace

// The first byte is the empty list.
WaitStore::WaitStore(const Trace& trace) : trace_(&trace), offsets_(trace.ops.size()), bytes_{0} {
  // Room that is never touched costs nothing, and growing would hold two copies at once.
  bytes_.reserve(64 * trace.ops.size());
}

void WaitStore::put(const Op& op, std::span<const Wait> waits) {
  offsets_[index_of(trace_->ops.id_of(op))] = bytes_.size();
  const auto add = [&](std::int64_t value) { put_varint(bytes_, zigzag(value)); };
  add(std::ssize(waits));
  Time last = op.ran.start;
  for (const Wait& wait : waits) {
    const auto [kind, is_new] = kind_numbers_.try_emplace(kind_of(wait), kinds_.size());
    if (is_new) kinds_.push_back(kind->first);
    put_varint(bytes_, 2 * kind->second + (wait.host_blocker ? 1 : 0));
    add((wait.when.start - last).count());
    add(wait.when.length().count());
    add(wait.at_head == wait.when.length() ? -1 : wait.at_head.count());
    const Op* near = &op;
    for (const Op* other : {wait.blocker, wait.root_blocker})
      put_varint(bytes_, other == nullptr ? 0 : zigzag(other - std::exchange(near, other)) + 1);
    if (wait.host_blocker) put_varint(bytes_, index_of(*wait.host_blocker));
    last = wait.when.end;
  }
}

std::vector<Wait> WaitStore::of(const Op& op) const {
  std::span<const std::uint8_t> rest = std::span(bytes_).subspan(offsets_[index_of(trace_->ops.id_of(op))]);
  const auto code = [&] { return take_varint(rest).value(); };
  const auto next = [&] { return unzigzag(code()); };
  std::vector<Wait> waits(next());
  Time last = op.ran.start;
  for (Wait& wait : waits) {
    const std::uint64_t kind = code();
    kind_of(wait) = kinds_[kind / 2];
    wait.when.start = last + Nanos(next());
    last = wait.when.end = wait.when.start + Nanos(next());
    const Nanos at_head(next());
    wait.at_head = at_head < Nanos{} ? wait.when.length() : at_head;
    const Op* near = &op;
    for (const Op** other : {&wait.blocker, &wait.root_blocker}) {
      if (const std::uint64_t distance = code()) *other = near += unzigzag(distance - 1);
    }
    if (kind % 2 == 1) wait.host_blocker = static_cast<NodeId>(code());
  }
  return waits;
}

}  // namespace gpuwait
