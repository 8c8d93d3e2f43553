#pragma once

#include <bitset>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuwait::test {

enum class Mutation : std::uint8_t { bytes, rows, numbers };

// Which reports to write of a trace, besides its explanation. They take longer than all the rest.
using Outputs = std::bitset<17>;

// One kind of file that gpuwait reads.
struct FuzzTarget {
  std::string_view name;
  // Reads the file, and uses what it holds as far as needs no GPU. False if it is refused properly.
  bool (*accepts)(const std::filesystem::path& file, Outputs outputs);
  std::vector<std::string> (*seeds)();
  Mutation mutation = Mutation::bytes;
};

std::span<const FuzzTarget> fuzz_targets();

// Whole files, each of which its target accepts.
std::vector<std::string> scenario_seeds();
std::vector<std::string> budget_seeds();
std::vector<std::string> spool_seeds();
std::vector<std::string> gpuwait_seeds();
std::vector<std::string> nsight_seeds();
std::vector<std::string> pytorch_seeds();

}  // namespace gpuwait::test
