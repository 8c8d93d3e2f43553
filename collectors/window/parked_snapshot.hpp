#pragma once

#include "collectors/window/window.hpp"

namespace gpuwait {

// A snapshot whose records lie in a file. The window moves on, so one that stayed in memory for long would
// take as much again as the window does.
class ParkedSnapshot {
 public:
  // Throws a RunError if the file cannot be written.
  ParkedSnapshot(WindowSnapshot snapshot, std::filesystem::path file);
  ParkedSnapshot(const ParkedSnapshot&) = delete;
  ParkedSnapshot& operator=(const ParkedSnapshot&) = delete;
  ~ParkedSnapshot() { remove_file(); }

  [[nodiscard]] WindowSnapshot whole() const;

 private:
  void remove_file() const;

  WindowSnapshot without_records_;
  std::filesystem::path file_;
};

}  // namespace gpuwait
