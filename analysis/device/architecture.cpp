#include "analysis/device/architecture.hpp"

#include <array>

namespace gpuwait {

std::optional<Architecture> architecture_of(int major, int minor) {
  static constexpr std::array volta{0, 8, 16, 32, 64, 96};
  static constexpr std::array turing{32, 64};
  static constexpr std::array later{0, 8, 16, 32, 64, 100, 132, 164, 196, 228};
  constexpr auto up_to_100 = std::span(later).first(6);
  constexpr auto up_to_164 = std::span(later).first(8);
  switch (major) {
    case 3:
      return Architecture{.blocks_per_sm = 16, .most_registers = 255, .shared_unit = 256};
    case 5:
      return Architecture{.most_registers = 255, .shared_unit = 256};
    case 6:
      return Architecture{.register_files = minor == 0 ? 2 : 4, .most_registers = 255, .shared_unit = 256};
    case 7:
      if (minor == 5) return Architecture{.blocks_per_sm = 16, .shared_unit = 256, .carveouts = turing};
      return Architecture{.shared_unit = 256, .carveouts = volta};
    case 8:
      if (minor == 0) return Architecture{.carveouts = up_to_164};
      return Architecture{.blocks_per_sm = minor == 9 ? 24 : 16,
                          .carveouts = minor == 7 ? up_to_164 : up_to_100};
    case 9:
      return Architecture{.carveouts = later};
    case 10:
      return Architecture{.blocks_per_sm = minor == 1 ? 24 : 32, .carveouts = later};
    case 11:
      return Architecture{.blocks_per_sm = 24, .carveouts = later};
    case 12:
      return Architecture{.blocks_per_sm = 24, .carveouts = up_to_100};
    default:
      return std::nullopt;
  }
}

}  // namespace gpuwait
