#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "os/time.hpp"
#include "probes/launch_shape.hpp"

namespace gpuwait {

// A number of blocks that may depend on the GPU.
struct GridSize {
  enum class Unit : std::uint8_t { blocks, waves, per_sm };

  Unit unit = Unit::blocks;
  Dimensions blocks{1, 1, 1};
  double factor = 1;
  int leave_sms = 0;  // count as if the GPU had so many fewer

  bool operator==(const GridSize&) const = default;
};

// An argument of a user's kernel: a zeroed device buffer, or the bytes of a scalar.
struct Argument {
  std::optional<std::int64_t> buffer;
  std::uint64_t bits = 0;
  std::size_t size = sizeof(void*);

  bool operator==(const Argument&) const = default;
};

enum class KernelKind : std::uint8_t { spin, compute, memory, empty, fused, persistent, user };

struct KernelStep {
  KernelKind kind = KernelKind::spin;
  GridSize grid;
  Dimensions block{1, 1, 1};
  int registers = 32;
  int shared_memory = 0;
  std::optional<int> carveout_percent;
  bool fill_sm = false;
  bool cooperative = false;
  std::optional<Dimensions> cluster;
  bool cold = false;

  Nanos block_time{};             // spin
  Nanos stagger{};                // spin: the blocks of its first wave end over this time
  std::int64_t amount = 0;        // compute: iterations; memory: bytes
  std::vector<Nanos> item_times;  // fused and persistent

  std::string symbol;
  std::filesystem::path file;  // a user's kernel
  std::vector<Argument> arguments;

  bool operator==(const KernelStep&) const = default;
};

struct CopyStep {
  enum class Direction : std::uint8_t { to_device, to_host, on_device };

  Direction direction = Direction::to_device;
  std::int64_t bytes = 0;
  std::int64_t offset = 0;  // of a chunk
  bool pinned = true;
  bool async = true;

  bool operator==(const CopyStep&) const = default;
};

struct MemsetStep {
  std::int64_t bytes = 0;

  bool operator==(const MemsetStep&) const = default;
};

struct EventStep {
  enum class Use : std::uint8_t { record, wait, sync };

  Use use = Use::record;
  std::string event;

  bool operator==(const EventStep&) const = default;
};

struct SyncStep {
  bool device = false;  // if not, the step's stream

  bool operator==(const SyncStep&) const = default;
};

struct AllocationStep {
  std::string buffer;
  std::optional<std::int64_t> bytes;  // absent for a free
  bool async = false;

  bool operator==(const AllocationStep&) const = default;
};

struct HostTimeStep {
  enum class Kind : std::uint8_t { work, sleep, function };

  Kind kind = Kind::work;
  Nanos time{};

  bool operator==(const HostTimeStep&) const = default;
};

struct LockStep {
  std::string lock;
  bool take = true;

  bool operator==(const LockStep&) const = default;
};

// Creates a context and destroys it, as a program that starts beside the others does.
struct ContextStep {
  bool operator==(const ContextStep&) const = default;
};

using Action = std::variant<KernelStep, CopyStep, MemsetStep, EventStep, SyncStep, AllocationStep,
                            HostTimeStep, LockStep, ContextStep>;

// One call. Repeats, chunks and groups are already written out.
struct Step {
  Action action;
  std::optional<std::size_t> stream;  // among its task's; absent if it uses none
  std::string name;                   // empty if the scenario gave none
  std::string place;                  // how a message about it begins: file, line and task

  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&action);
  }
  [[nodiscard]] bool is_op() const {
    return as<KernelStep>() != nullptr || as<CopyStep>() != nullptr || as<MemsetStep>() != nullptr;
  }
  [[nodiscard]] bool is_kernel(KernelKind kind) const {
    return as<KernelStep>() != nullptr && as<KernelStep>()->kind == kind;
  }
  bool operator==(const Step&) const = default;
};

// In a few words: "spin kernel", "wait for event \"ready\"".
std::string describe(const Step& step);

}  // namespace gpuwait
