#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collectors/host/process_memory.hpp"

namespace gpuwait::host {

// The program and the libraries that a process has loaded, and their symbols. These come from local files
// alone, and can be looked up after the process has ended.
class Modules {
 public:
  struct Line {
    std::string function;
    std::string file;
    int line = 0;
    std::string module;
  };

  explicit Modules(pid_t pid);

  // Takes in the libraries that have been loaded since.
  void refresh();
  [[nodiscard]] Dwfl* session() const { return session_.get(); }

  // The addresses of those `names` that the first module with the first of them has. Only the program and
  // libraries whose names begin with `library` are searched.
  [[nodiscard]] std::map<std::string, Address> find(std::string_view library,
                                                    const std::vector<std::string>& names) const;

  // The function at an address and those that are inlined there, the outermost first. Empty where no module
  // lies.
  [[nodiscard]] std::vector<Line> lines_at(Address address) const;

 private:
  pid_t pid_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
};

}  // namespace gpuwait::host
