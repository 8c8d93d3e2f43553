#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trace/interner.hpp"
#include "trace/trace.hpp"

namespace gpuwait::host {

// Adds names, lines and stacks to a trace, each once. The trace must outlive it.
class StackTable {
 public:
  explicit StackTable(Trace& trace) : name(trace.names), lines_(trace.code), stacks_(trace.stacks) {}

  StackId call(Maybe<StackId> caller, const CodeLine& line) { return stacks_(Stack{caller, lines_(line)}); }

  Interner<NameId, std::string> name;

 private:
  Interner<CodeId, CodeLine> lines_;
  Interner<StackId, Stack> stacks_;
};

}  // namespace gpuwait::host
