#include "collectors/host/python.hpp"

#include <pthread.h>

#include <algorithm>

namespace gpuwait::host {
namespace {

// In _gil_runtime_state, which ends in two conditions, each with its mutex.
constexpr Address gil_last_holder = 8;
constexpr Address gil_locked = 16;
constexpr Address gil_size = 32 + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t));

constexpr std::uint8_t first_owner_in_c = 3;
constexpr std::int8_t frame_executing = 0;
// A longer list has been read while it changed, and may be a loop.
constexpr std::size_t longest_list = 4096;

}  // namespace

Python::Python(pid_t pid, const PythonLayout& layout, Symbols symbols, ProcessMemory& memory,
               StackTable& table)
    : pid_(pid),
      layout_(layout),
      memory_(&memory),
      table_(&table),
      code_(layout_, symbols.code_type, memory, table) {
  Address next = memory.at(symbols.runtime + layout.interpreters_head);
  for (std::size_t count = 0; next != 0 && count < longest_list; ++count) {
    interpreter_ = next;
    next = memory.at(next + layout.interpreter_next);
  }
  gil_ = layout.minor < 12 ? symbols.runtime + layout.gil : memory.at(interpreter_ + layout.gil);
  list_threads();
}

bool Python::is_in_gil(Address futex) const { return futex - gil_ < gil_size; }

pid_t Python::thread_of(Address state) {
  const Address id = memory_->at(state + layout_.thread_id);
  if (layout_.minor > 10) return static_cast<pid_t>(id);
  return tid_in_pthread_ && id != 0 ? memory_->at<pid_t>(id + *tid_in_pthread_) : 0;
}

void Python::list_threads() {
  std::vector<Address> states;
  for (Address state = memory_->at(interpreter_ + layout_.threads_head); state != 0;
       state = memory_->at(state + layout_.thread_next)) {
    if (states.size() == longest_list) throw TornRead();
    states.push_back(state);
  }
  // A pthread_t points to the C library's record of the thread. That of the main thread shows where its id
  // is.
  for (auto state = states.rbegin(); layout_.minor == 10 && !tid_in_pthread_ && state != states.rend();
       ++state) {
    const Address record = memory_->at(*state + layout_.thread_id);
    for (Address offset = 0; offset < 1024 && !tid_in_pthread_; offset += sizeof(Address)) {
      if (memory_->at<pid_t>(record + offset) == pid_) tid_in_pthread_ = offset;
    }
  }
  states_.clear();
  // A state that is made for a new thread has its maker's id at first, so the oldest with each id counts.
  for (const Address state : states) states_[thread_of(state)] = state;
  // The list stands only once each new thread has begun.
  first_state_ = states.empty() || states_.size() < states.size() || states_.contains(0) ? 0 : states.front();
}

Address Python::state_of(pid_t thread) {
  const auto is_current = [&] {
    const auto found = states_.find(thread);
    if (found != states_.end()) return thread_of(found->second) == thread;
    // A new state can lie where the first one lay.
    return first_state_ != 0 && memory_->at(interpreter_ + layout_.threads_head) == first_state_ &&
           states_.contains(thread_of(first_state_));
  };
  try {
    if (!is_current()) list_threads();
  } catch (const TornRead&) {
    list_threads();  // the state that was known has been freed
  }
  const auto found = states_.find(thread);
  return found == states_.end() ? 0 : found->second;
}

Python::Holder Python::holder() {
  if (memory_->at<std::int32_t>(gil_ + gil_locked) != 1) return {};
  return {thread_of(memory_->at(gil_ + gil_last_holder)),
          memory_->at<std::int32_t>(interpreter_ + layout_.collecting) == 1};
}

Python::RawStack Python::walk(Address state) {
  RawStack stack;
  Address frame = memory_->at(state + layout_.frame);
  if (layout_.cframe_current) frame = memory_->at(frame + *layout_.cframe_current);
  for (std::size_t count = 0; frame != 0; frame = memory_->at(frame + layout_.previous)) {
    if (++count > longest_list) throw TornRead();
    if (layout_.owner && memory_->at<std::uint8_t>(frame + *layout_.owner) >= first_owner_in_c) continue;
    const Address instruction = layout_.minor == 10 ? memory_->at<std::uint32_t>(frame + layout_.instruction)
                                                    : memory_->at(frame + layout_.instruction);
    // From 3.14 on, the lowest bit of a reference is a flag.
    stack.push_back({frame, memory_->at(frame + layout_.code) & ~Address{1}, instruction});
  }
  // A frame that has been freed leads to the other free ones, and two reads of that list can agree.
  if (layout_.state && !stack.empty() &&
      memory_->at<std::int8_t>(stack.back().at + *layout_.state) != frame_executing)
    throw TornRead();
  std::ranges::reverse(stack);
  return stack;
}

Python::RawStack Python::raw_stack(pid_t thread) {
  const Address state = state_of(thread);
  if (state == 0) return {};
  RawStack stack = walk(state);
  memory_->forget();
  const RawStack again = walk(state);
  auto [ours, theirs] = std::ranges::mismatch(stack, again);
  // A frame that has only moved on was on the stack both times, but its callees may not have been.
  if (ours != stack.end() && theirs != again.end() && ours->at == theirs->at && ours->code == theirs->code)
    ++ours;
  if (ours == stack.begin() && !stack.empty() && !again.empty()) throw TornRead();
  stack.erase(ours, stack.end());
  return stack;
}

Maybe<StackId> Python::stack_of(pid_t thread, const RawStack& raw) {
  std::vector<std::pair<RawFrame, StackId>>& known = last_stacks_[thread];
  const auto [rest, stale] = std::ranges::mismatch(raw, known, {}, {}, &std::pair<RawFrame, StackId>::first);
  known.erase(stale, known.end());
  const auto innermost = [&] { return known.empty() ? Maybe<StackId>() : known.back().second; };
  for (const RawFrame& frame : std::span(rest, raw.end()))
    known.emplace_back(frame, table_->call(innermost(), code_.line_of(frame.code, frame.instruction)));
  return innermost();
}

}  // namespace gpuwait::host
