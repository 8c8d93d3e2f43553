#include "collectors/host/modules.hpp"

#include <dwarf.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "collectors/spool/op_names.hpp"

namespace gpuwait::host {
namespace {

// The standard search for debugging data would also ask the servers of DEBUGINFOD_URLS.
constexpr Dwfl_Callbacks local_files{.find_elf = dwfl_linux_proc_find_elf,
                                     .find_debuginfo = dwfl_build_id_find_debuginfo};

std::string path_of(Dwfl_Module* module) {
  return dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
}

std::vector<Dwfl_Module*> modules_of(Dwfl* session) {
  std::vector<Dwfl_Module*> modules;
  const auto add = [](Dwfl_Module* module, void**, const char*, Dwarf_Addr, void* list) {
    static_cast<std::vector<Dwfl_Module*>*>(list)->push_back(module);
    return int{DWARF_CB_OK};
  };
  dwfl_getmodules(session, add, &modules, 0);
  return modules;
}

// "std::sort" for "void std::sort<int*>(int*, int*)".
std::string bare_name(std::string_view name) {
  constexpr std::string_view keyword = "operator";
  std::string kept;
  int depth = 0;
  for (const char letter : name.substr(0, name.rfind(')'))) {
    if (depth == 0 && kept.ends_with(keyword) && std::isalnum(static_cast<unsigned char>(letter)) == 0 &&
        letter != '_')
      return kept;
    const bool opens = letter == '<' || letter == '(' || letter == '[';
    depth += opens ? 1 : 0;
    if (depth == 0) kept += letter;
    if (depth > 0 && (letter == '>' || letter == ')' || letter == ']')) --depth;
    // What came before was the result, or an anonymous namespace.
    if (depth == 0 && (letter == ' ' || kept == "::")) kept.clear();
  }
  return kept;
}

using Scopes = std::unique_ptr<Dwarf_Die, decltype(&std::free)>;

// Puts the functions that are inlined at `address` after the real one, which `lines` holds with the innermost
// line.
void add_inlined(Dwfl_Module* module, Address address, std::vector<Modules::Line>& lines) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  Dwarf_Files* files = nullptr;
  Dwarf_Die* found = nullptr;
  if (unit == nullptr || dwarf_getsrcfiles(unit, &files, nullptr) != 0 ||
      dwarf_getscopes(unit, address - bias, &found) <= 0)
    return;
  const Scopes innermost(found, std::free);
  const int count = dwarf_getscopes_die(innermost.get(), &found);
  if (count <= 0) return;
  const Scopes scopes(found, std::free);
  for (Dwarf_Die& scope : std::span(scopes.get(), static_cast<std::size_t>(count))) {
    if (dwarf_tag(&scope) == DW_TAG_subprogram) return;
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0;
    Dwarf_Word line = 0;
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine ||
        dwarf_formudata(dwarf_attr(&scope, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(&scope, DW_AT_call_line, &attribute), &line) != 0)
      continue;
    const char* name = dwarf_diename(&scope);
    const char* source = dwarf_filesrc(files, file, nullptr, nullptr);
    if (name == nullptr || source == nullptr) continue;
    lines.insert(lines.begin(),
                 {lines.front().function, source, static_cast<int>(line), lines.front().module});
    lines[1].function = name;
  }
}

}  // namespace

Modules::Modules(pid_t pid) : pid_(pid), session_(dwfl_begin(&local_files), dwfl_end) {
  if (!session_) throw std::bad_alloc();
  refresh();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the session.
void Modules::refresh() {
  // A module that is not reported again is dropped, but earlier samples may lie in one that is gone.
  std::vector<std::tuple<std::string, Dwarf_Addr, Dwarf_Addr>> known;
  for (Dwfl_Module* module : modules_of(session())) {
    auto& [path, start, end] = known.emplace_back();
    path = dwfl_module_info(module, nullptr, &start, &end, nullptr, nullptr, nullptr, nullptr);
  }
  dwfl_report_begin(session());
  for (const auto& [path, start, end] : known) dwfl_report_module(session(), path.c_str(), start, end);
  dwfl_linux_proc_report(session(), pid_);
  dwfl_report_end(session(), nullptr, nullptr);
}

std::map<std::string, Address> Modules::find(std::string_view library,
                                             const std::vector<std::string>& names) const {
  std::error_code gone;
  const std::filesystem::path program =
      std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid_), gone);
  for (Dwfl_Module* module : modules_of(session())) {
    const std::filesystem::path path = path_of(module);
    if (path != program && !path.filename().string().starts_with(library)) continue;
    std::map<std::string, Address> found;
    for (int number = dwfl_module_getsymtab(module) - 1; number > 0; --number) {
      GElf_Sym symbol;
      GElf_Addr address = 0;
      const char* name =
          dwfl_module_getsym_info(module, number, &symbol, &address, nullptr, nullptr, nullptr);
      if (name != nullptr && symbol.st_shndx != SHN_UNDEF && std::ranges::count(names, name) > 0)
        found[name] = address;
    }
    if (found.contains(names.front())) return found;
  }
  return {};
}

std::vector<Modules::Line> Modules::lines_at(Address address) const {
  Dwfl_Module* module = dwfl_addrmodule(session(), address);
  if (module == nullptr) return {};
  GElf_Sym symbol;
  GElf_Off offset = 0;
  const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  // A symbol with no size is only the nearest label.
  const std::string_view mangled = name == nullptr || symbol.st_size == 0 ? "" : name;
  std::vector<Line> lines{{bare_name(demangle(std::string(mangled.substr(0, mangled.find_first_of(".@"))))),
                           "", 0, path_of(module)}};
  Dwfl_Line* source = dwfl_module_getsrc(module, address);
  const char* file =
      source == nullptr ? nullptr : dwfl_lineinfo(source, nullptr, &lines[0].line, nullptr, nullptr, nullptr);
  if (file == nullptr) return lines;
  lines[0].file = file;
  add_inlined(module, address, lines);
  return lines;
}

}  // namespace gpuwait::host
