#pragma once

// The files to remove if a signal ends the program before their owners can.
namespace gpuwait {

// Only the pointer is kept, so `path` must stay valid until forget_temporary().
void remember_temporary(const char* path);
void forget_temporary(const char* path);

// Safe in a signal handler.
void remove_temporary_files();

}  // namespace gpuwait
