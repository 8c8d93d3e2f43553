#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace gpuwait {

enum class Unit : std::uint8_t { nanoseconds, ratio, jobs_per_second, bytes_per_second, bytes };

// Quantities for people to read, to three significant digits.
std::string format_time(std::chrono::nanoseconds time);  // "977 µs", "1.00 ms"
std::string format_bytes(std::int64_t bytes);            // "48 KiB"
std::string format_value(double value, Unit unit);       // also "2.12", "385,000 jobs/s", "54.9 GB/s"

std::string format_count(std::int64_t count);  // "2,000": exact

}  // namespace gpuwait
