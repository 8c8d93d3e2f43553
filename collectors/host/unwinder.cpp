#include "collectors/host/unwinder.hpp"

#include <cstring>
#include <ranges>

namespace gpuwait::host {
namespace {

// DWARF's numbers on x86-64.
constexpr int frame_register = 6;
constexpr int stack_register = 7;
constexpr int program_register = 16;
constexpr std::size_t deepest_native_stack = 256;

std::optional<Address> word_in(const Snapshot& snapshot, Address at) {
  const Address offset = at - snapshot.stack_pointer;
  Address word = 0;
  if (offset >= snapshot.stack.size() || snapshot.stack.size() - offset < sizeof word) return std::nullopt;
  std::memcpy(&word, &snapshot.stack[offset], sizeof word);
  return word;
}

// What the unwind tables say of the code at an address.
enum class Exit : std::uint8_t {
  unknown,  // libdw would guess
  to_caller,
  none,  // a thread begins there
};

Exit exit_of(Dwfl* session, Address address) {
  Dwfl_Module* module = dwfl_addrmodule(session, address);
  Dwarf_Addr bias = 0;
  Dwarf_CFI* table = module == nullptr ? nullptr : dwfl_module_eh_cfi(module, &bias);
  Dwarf_Frame* found = nullptr;
  if (table == nullptr || dwarf_cfi_addrframe(table, address - bias, &found) != 0) return Exit::unknown;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> frame(found, std::free);
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* rule = nullptr;
  std::size_t length = 0;
  dwarf_frame_register(frame.get(), program_register, room.data(), &rule, &length);
  return length == 0 ? Exit::none : Exit::to_caller;
}

}  // namespace

Unwinder::Unwinder(pid_t pid, Modules& modules, const ProcessMemory& memory)
    : pid_(pid), modules_(&modules), memory_(&memory) {
  static constexpr Dwfl_Thread_Callbacks from_snapshot{
      .next_thread = [](Dwfl*, void*, void**) { return pid_t{0}; },
      .get_thread =
          [](Dwfl*, pid_t, void* self, void** thread) {
            *thread = self;
            return true;
          },
      .memory_read =
          [](Dwfl*, Dwarf_Addr at, Dwarf_Word* word, void* self) {
            const std::optional<Address> read = word_in(*static_cast<Unwinder*>(self)->snapshot_, at);
            *word = read.value_or(0);
            return read.has_value();
          },
      .set_initial_registers =
          [](Dwfl_Thread* thread, void* self) {
            const Unwinder& unwinder = *static_cast<Unwinder*>(self);
            const auto set = [&](int number, Dwarf_Word value) {
              return dwfl_thread_state_registers(thread, number, 1, &value);
            };
            if (unwinder.frame_pointer_) set(frame_register, *unwinder.frame_pointer_);
            return set(stack_register, unwinder.snapshot_->stack_pointer) &&
                   set(program_register, unwinder.snapshot_->program_counter);
          }};
  dwfl_attach_state(modules.session(), nullptr, pid, &from_snapshot, this);
}

Unwinder::Walk Unwinder::walk(const Snapshot& snapshot, std::optional<Address> frame_pointer) {
  snapshot_ = &snapshot;
  frame_pointer_ = frame_pointer;
  struct Progress {
    Dwfl* session;
    Walk walk;
  } progress{modules_->session()};
  const auto add = [](Dwfl_Frame* frame, void* data) {
    auto& [session, found] = *static_cast<Progress*>(data);
    Dwarf_Addr address = 0;
    bool is_innermost = false;
    if (!dwfl_frame_pc(frame, &address, &is_innermost)) return int{DWARF_CB_ABORT};
    found.addresses.push_back(is_innermost ? address : address - 1);
    const Exit exit = exit_of(session, found.addresses.back());
    found.is_whole = exit == Exit::none;
    return int{exit == Exit::to_caller && found.addresses.size() < deepest_native_stack ? DWARF_CB_OK
                                                                                        : DWARF_CB_ABORT};
  };
  dwfl_getthread_frames(modules_->session(), pid_, add, &progress);
  return progress.walk;
}

// Not if the call goes through the PLT, to another module, and `callee` lies in the caller's own.
bool Unwinder::can_have_called(Address call, Address callee) const {
  if (dwfl_addrmodule(modules_->session(), call) != dwfl_addrmodule(modules_->session(), callee)) return true;
  std::array<char, 5> instruction{};
  std::array<char, 8> target{};
  std::int32_t distance = 0;
  if (memory_->copy(call - 4, std::as_writable_bytes(std::span(instruction))) == 0) return false;
  if (instruction[0] != '\xe8') return true;
  std::memcpy(&distance, &instruction[1], sizeof distance);
  if (memory_->copy(call + 1 + static_cast<Address>(distance), std::as_writable_bytes(std::span(target))) ==
      0)
    return false;
  constexpr std::string_view indirect_jump = "\xff\x25";
  return std::string_view(target.data(), target.size()).find(indirect_jump) == std::string_view::npos;
}

// /proc has no frame pointer, and a function that keeps one cannot be left without it. It points to the first
// pair of a saved frame pointer and a return address from which the whole stack unwinds.
Unwinder::Walk Unwinder::walk_asleep(const Snapshot& snapshot) {
  Walk plain = walk(snapshot, std::nullopt);
  if (plain.is_whole) return plain;
  constexpr Address widest_search = 4096;
  for (Address at = snapshot.stack_pointer; at < snapshot.stack_pointer + widest_search; at += sizeof at) {
    const std::optional<Address> returns_to = word_in(snapshot, at + sizeof at);
    if (!returns_to || exit_of(modules_->session(), *returns_to - 1) == Exit::unknown) continue;
    const Walk tried = walk(snapshot, at);
    if (!tried.is_whole) continue;
    // Calls that have returned leave such pairs behind.
    const std::size_t first = plain.addresses.size();
    if (first + 1 >= tried.addresses.size() ||
        can_have_called(tried.addresses[first + 1], tried.addresses[first]))
      return tried;
  }
  return plain;
}

Maybe<StackId> Unwinder::stack_of(const Snapshot& snapshot) {
  const auto unwound = [&] {
    return snapshot.frame_pointer ? walk(snapshot, snapshot.frame_pointer) : walk_asleep(snapshot);
  };
  Walk found = unwound();
  if (!found.is_whole && snapshot.taken >= next_refresh_) {
    next_refresh_ = snapshot.taken + std::chrono::milliseconds(250);
    modules_->refresh();
    found = unwound();
  }
  Maybe<StackId> stack;
  for (const Address address : std::views::reverse(found.addresses)) stack = call_ids_(Call(stack, address));
  return stack;
}

const std::vector<Maybe<StackId>>& Unwinder::name_stacks(StackTable& table) {
  while (named_.size() < calls_.size()) {
    const auto& [caller, address] = calls_[static_cast<StackId>(named_.size())];
    const auto [entry, is_new] = lines_.try_emplace(address);
    for (const Modules::Line& line : is_new ? modules_->lines_at(address) : std::vector<Modules::Line>()) {
      entry->second.push_back({table.name(line.function), table.name(line.file),
                               static_cast<std::uint32_t>(line.line), table.name(line.module)});
    }
    Maybe<StackId> stack = caller ? named_[index_of(*caller)] : caller;
    for (const CodeLine& line : entry->second) stack = table.call(stack, line);
    named_.push_back(stack);
  }
  return named_;
}

}  // namespace gpuwait::host
