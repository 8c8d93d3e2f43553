#pragma once

#include <map>
#include <unordered_map>

#include "collectors/host/python_layout.hpp"
#include "collectors/host/stack_table.hpp"

namespace gpuwait::host {

// Reads the names and line tables of a process's code objects, each once. Its arguments must outlive it.
class PythonCode {
 public:
  PythonCode(const PythonLayout& layout, Address code_type, ProcessMemory& memory, StackTable& table)
      : layout_(&layout), code_type_(code_type), memory_(&memory), table_(&table) {}

  // `instruction` is as a frame holds it. Throws TornRead, also if the two do not belong together.
  CodeLine line_of(Address code, Address instruction);

 private:
  struct Known {
    std::array<Address, 4> identity{};  // an address is used again once its code has been freed
    CodeLine function;
    std::map<std::int64_t, std::uint32_t> lines;  // by the byte at which the code for each ends
  };

  const Known& known(Address code);
  std::string text_at(Address string);

  const PythonLayout* layout_;
  Address code_type_;
  ProcessMemory* memory_;
  StackTable* table_;
  std::unordered_map<Address, Known> known_;
};

}  // namespace gpuwait::host
