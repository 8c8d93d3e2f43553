// Writes each target's seeds into a folder of its name, under the current one.

#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch_folder.hpp"

int main() {
  for (const gpuwait::test::FuzzTarget& target : gpuwait::test::fuzz_targets()) {
    const std::filesystem::path folder = target.name;
    std::filesystem::create_directory(folder);
    int number = 0;
    for (const std::string& seed : target.seeds())
      gpuwait::put_bytes(folder / ("seed-" + std::to_string(++number)), seed);
  }
}
