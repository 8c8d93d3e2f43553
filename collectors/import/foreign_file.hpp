#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuwait::importing {

// For a file that is no trace: what it is instead and what to do, if its first bytes or its name tell.
std::optional<std::string> describe_foreign(std::string_view head, std::string_view name);

}  // namespace gpuwait::importing
