#pragma once

#include "trace/trace.hpp"

namespace gpuwait {

// A recorded program's work again and again, one round after another, until there are at least `ops`.
Trace repeated(const Trace& recorded, std::size_t ops);

}  // namespace gpuwait
