#pragma once

#include <array>
#include <filesystem>
#include <string_view>

#include "trace/reason.hpp"
#include "trace/trace.hpp"

// Judges the answers for the programs of examples/troubles, in which the line to blame ends in its trouble's
// name.
namespace gpuwait::test {

struct PlantedTrouble {
  std::string_view name;
  Reason reason;
};

inline constexpr auto troubles_in_torch = std::to_array<PlantedTrouble>({
    {"collector", Reason::gc},
    {"hog", Reason::gil},
    {"read", Reason::blocked},
    {"nap", Reason::blocked},
    {"pinning", Reason::allocation},
    {"dynamo", Reason::compile},
    {"triton", Reason::compile},
    {"cudnn", Reason::compile},
});

inline constexpr auto troubles_in_cuda = std::to_array<PlantedTrouble>({
    {"allocation", Reason::allocation},
    {"blocked", Reason::blocked},
    {"host_code", Reason::host_code},
    {"launch_bound", Reason::launch_bound},
    {"pageable", Reason::pageable},
    {"sync", Reason::sync},
});

// Fails the test unless the first bottleneck has its reason, and one of its lines in `source`.
void expect_blamed(const PlantedTrouble& trouble, Trace trace, const std::filesystem::path& source);
// Fails it if any bottleneck has that reason.
void expect_gone(const PlantedTrouble& trouble, Trace fixed);

}  // namespace gpuwait::test
