#pragma once

#include <cstdint>
#include <string>

// As cuptiGetVersion gives them: a count of releases up to CUDA 12.9, and CUDA's own version from 13 on.
namespace gpuwait::cupti_version {

inline constexpr std::uint32_t v12_0 = 18;
inline constexpr std::uint32_t v12_4 = 22;
inline constexpr std::uint32_t v12_6 = 24;
inline constexpr std::uint32_t v13_0_ga = 130000;
inline constexpr std::uint32_t v13_1 = 130100;
inline constexpr std::uint32_t v13_2 = 130200;

inline std::string text(std::uint32_t number) {
  if (number >= v13_0_ga) {
    return std::to_string(number / 10000) + '.' + std::to_string(number / 100 % 100) + '.' +
           std::to_string(number % 100);
  }
  if (number >= 27) return "12.9";
  if (number >= 25) return "12.8";
  if (number >= 20) return "12." + std::to_string(number - v12_0);
  return number >= v12_0 ? "12.0 or 12.1" : "11 or older";
}

}  // namespace gpuwait::cupti_version
