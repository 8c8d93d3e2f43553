#pragma once

namespace gpuwait {

// Makes whoever imports the exported function `original`, or looks it up from now on, call `replacement`.
// Pointers to it that were taken before stay as they are.
void redirect_function(void* original, void* replacement);

}  // namespace gpuwait
