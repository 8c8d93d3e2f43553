#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

namespace gpuwait {

// Every kernel of either set, as its name now and its name then. Compilers put line numbers and counters in
// names, so those that an edit has only renumbered are paired. A kernel that one set lacks has its own name
// there.
std::vector<std::pair<std::string_view, std::string_view>> pair_names(const std::set<std::string_view>& now,
                                                                      const std::set<std::string_view>& then);

// A name without the numbers that an edit changes.
std::string stable_name(std::string_view name);

}  // namespace gpuwait
