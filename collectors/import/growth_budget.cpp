#include "collectors/import/growth_budget.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "collectors/import/refusal.hpp"

namespace gpuwait::importing {
namespace {

// Traces shrink to between a 4th and a 40th. A file that is made to can shrink to a 1,000th, or far less.
constexpr std::uint64_t most_growth = 200;
constexpr std::uint64_t free_to_grow = std::uint64_t{64} << 20;
// However short a file is, it takes a block of the disk. This limits the number of files too.
constexpr std::uint64_t least_counted = 4096;

}  // namespace

GrowthBudget::GrowthBudget(std::uint64_t packed_size, std::string subject)
    : limit_(std::max(free_to_grow, most_growth * packed_size)), subject_(std::move(subject)) {}

void GrowthBudget::note(const std::filesystem::path& file, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  std::uint64_t& counted = sizes_[file.native()];
  size = std::max({size, counted, least_counted});
  total_ += size - counted;
  counted = size;
  if (total_ <= limit_) return;
  throw Refusal(fmt::format("{} unpacks to more than {} times its size; if you trust it, unpack it first",
                            subject_, most_growth));
}

}  // namespace gpuwait::importing
