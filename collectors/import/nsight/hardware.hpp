#pragma once

#include <map>
#include <utility>

#include "collectors/import/nsight/rows.hpp"
#include "collectors/import/profiler_values.hpp"

namespace gpuwait::importing {

// From a globalPid or a globalTid, which also hold the numbers of the machine and the thread.
inline Pid pid_in(Number global) { return global ? Pid((*global >> 24) & 0xFFFFFF) : std::nullopt; }

// The context that each green context was cut from.
class Contexts {
 public:
  explicit Contexts(const SQLite::Database& database);

  // As in Stream::context.
  [[nodiscard]] std::uint32_t number(Pid pid, Number context) const;

 private:
  std::map<std::pair<Pid, Number>, Number> parents_;
};

// Fills in the programs, the streams' traits and find_gpu.
void read_hardware(const SQLite::Database& database, const Contexts& contexts, Records& records);

void read_page_faults(const SQLite::Database& database, Records& records);
// From the GPU metrics, which do not say why a clock was low.
void read_sm_clocks(const SQLite::Database& database, Records& records);

}  // namespace gpuwait::importing
