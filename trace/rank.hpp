#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "os/time.hpp"
#include "trace/id.hpp"
#include "trace/maybe.hpp"

namespace gpuwait {

// A process's place in a job of many, as its launcher or its framework gave it.
struct Rank {
  std::uint32_t number = 0;
  std::optional<std::uint32_t> world_size;

  bool operator==(const Rank&) const = default;
};

// The environment variables in which launchers give it. The innermost launcher comes first: Slurm often
// starts mpirun or torchrun.
struct RankVariables {
  const char* rank;
  const char* world_size;
};
inline constexpr auto rank_variables =
    std::to_array<RankVariables>({{"RANK", "WORLD_SIZE"},
                                  {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                  {"PMIX_RANK", "SLURM_NTASKS"},
                                  {"PMI_RANK", "PMI_SIZE"},
                                  {"SLURM_PROCID", "SLURM_NTASKS"}});

// From the values of those. Absent unless `rank` is a number.
inline std::optional<Rank> parse_rank(std::string_view rank, std::string_view world_size) {
  const auto parse = [](std::string_view text) {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
  };
  const std::optional<std::uint32_t> number = parse(rank);
  return number ? std::optional(Rank{*number, parse(world_size)}) : std::nullopt;
}

// By a kernel's symbol. Sends and receives count too.
constexpr bool is_collective(std::string_view symbol) { return symbol.starts_with("nccl"); }

// Who waits for whom in such a kernel.
enum class Exchange : std::uint8_t {
  among_all,  // no rank ends before all have begun, and all end together
  rooted,     // a broadcast or a reduce, which a rank can leave before another arrives
  in_pairs,   // sends and receives, of which NCCL also makes an all-to-all
};

constexpr Exchange exchange_of(std::string_view symbol) {
  const auto has = [&](std::string_view part) { return symbol.find(part) != std::string_view::npos; };
  if (has("SendRecv")) return Exchange::in_pairs;
  return has("Broadcast") || has("_Reduce_") ? Exchange::rooted : Exchange::among_all;
}

// The numbers are stored in files: add to them, never renumber.
enum class MessageKind : std::uint8_t { collective = 0, send = 1, receive = 2 };

// What a communication kernel was launched to do. One kernel can do several sends and receives.
struct Message {
  OpId op{};
  MessageKind kind = MessageKind::collective;
  NameId group{};  // the same on all its ranks: a process group, or a communicator's id
  Maybe<std::uint32_t> group_size;
  Maybe<std::uint32_t> peer;     // of a send or a receive: the other's rank within the group
  Maybe<std::int64_t> sequence;  // of a collective: the same on all ranks of the group
  Maybe<std::int64_t> bytes;

  bool operator==(const Message&) const = default;
};

// Where a rank of a merged trace ran, and how its clock was matched to the others'.
struct RankOrigin {
  std::string host;  // empty if unknown
  int gpu = 0;       // as that host numbers it
  // Absent if it had the others' clock already.
  std::optional<Nanos> clock_error;
  bool has_own_clock = false;  // it could not be matched, so none of its collectives can be

  bool operator==(const RankOrigin&) const = default;
};

}  // namespace gpuwait
