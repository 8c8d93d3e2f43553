#pragma once

#include "collectors/join/records.hpp"

namespace gpuwait::joining {

// Gives each of the records' messages its kernel, where that is certain. The ops have their launches.
void add_messages(Records& records);

}  // namespace gpuwait::joining
