#include "scenarios/plan/schedule.hpp"

#include <cmath>
#include <utility>

namespace gpuwait {
namespace {

std::mt19937_64 seeded(const std::string& name, std::uint64_t seed, std::uint32_t copy, std::uint32_t pass) {
  std::vector<std::uint32_t> words{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U),
                                   copy, pass};
  for (const unsigned char letter : name) words.push_back(letter);
  std::seed_seq sequence(words.begin(), words.end());
  return std::mt19937_64(sequence);
}

Nanos scaled(Nanos time, double factor) {
  return Nanos(std::llround(static_cast<double>(time.count()) * factor));
}

}  // namespace

Schedule::Schedule(const TaskSpec& task, std::uint64_t seed, std::uint32_t copy, std::uint32_t pass)
    : release_(task.release), random_(seeded(task.name, seed, copy, pass)) {}

Nanos Schedule::next() {
  // The standard's distributions differ between libraries; its engines do not.
  const double draw = static_cast<double>(random_() >> 11U) * 0x1p-53;
  if (release_.kind == Release::poisson) return base_ += scaled(release_.time, -std::log1p(-draw));
  if (release_.kind == Release::periodic)
    return std::exchange(base_, base_ + release_.time) + scaled(release_.jitter, draw);
  return release_.time + scaled(release_.jitter, draw);
}

}  // namespace gpuwait
