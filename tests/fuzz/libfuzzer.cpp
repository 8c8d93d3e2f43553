// libFuzzer's entry points, for the target that GPUWAIT_FUZZ_TARGET names. scripts/fuzz runs them.

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "tests/fuzz/mutations.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch_folder.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace gpuwait::test {
namespace {

const FuzzTarget& target() {
  const char* name = std::getenv("GPUWAIT_FUZZ_TARGET");
  const auto found = std::ranges::find(fuzz_targets(), name == nullptr ? "" : name, &FuzzTarget::name);
  if (found == fuzz_targets().end()) throw std::invalid_argument("GPUWAIT_FUZZ_TARGET names no target");
  return *found;
}

// A target that refuses nearly everything tests little more than its parser.
struct Tally {
  std::size_t accepted = 0;
  ~Tally() { std::cerr << "stat::accepted_inputs:          " << accepted << '\n'; }
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const ScratchFolder folder;
  static Tally tally;
  const std::string bytes(data, data + size);
  put_bytes(folder / "input", bytes);
  const Outputs one = Outputs().set(std::hash<std::string>{}(bytes) % Outputs().size());
  if (target().accepts(folder / "input", one)) ++tally.accepted;
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  std::string changed;
  if (target().mutation == Mutation::rows && random() % 16 != 0) {
    for (int tries = 0; tries < 4 && changed.empty(); ++tries)
      changed = with_a_row_changed({data, data + size}, random);
  } else if (target().mutation == Mutation::numbers && random() % 2 == 0) {
    changed = with_a_number_changed({data, data + size}, random);
  }
  if (changed.empty() || changed.size() > most) return LLVMFuzzerMutate(data, size, most);
  return changed.copy(reinterpret_cast<char*>(data), most);
}

}  // namespace gpuwait::test
