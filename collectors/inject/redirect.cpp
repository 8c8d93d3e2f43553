#include "collectors/inject/redirect.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <dlfcn.h>
#include <array>
#include <span>
#include <string_view>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader's tables hold addresses as numbers.
namespace gpuwait {
namespace {

struct Redirection {
  std::string_view name;
  const ElfW(Sym) * definition;
  ElfW(Addr) replacement;
};

// Does nothing unless the word is the object's, and its page can be made writable for a moment.
void overwrite(ElfW(Addr) word, ElfW(Addr) value, const dl_phdr_info& object) {
  const auto page_of = [size = static_cast<ElfW(Addr)>(getpagesize())](ElfW(Addr) at) {
    return at / size * size;
  };
  int protection = PROT_NONE;
  bool is_sealed = false;  // by the loader, after it filled in the imports
  for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    const ElfW(Addr) start = object.dlpi_addr + segment.p_vaddr;
    const ElfW(Addr) end = start + segment.p_memsz;
    if (segment.p_type == PT_GNU_RELRO) is_sealed = page_of(start) <= word && word < page_of(end);
    if (segment.p_type != PT_LOAD || word < start || end <= word) continue;
    protection = PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                 ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  }
  void* page = reinterpret_cast<void*>(page_of(word));
  if (protection == PROT_NONE || mprotect(page, 1, protection | PROT_WRITE) != 0) return;
  *reinterpret_cast<ElfW(Addr)*>(word) = value;
  mprotect(page, 1, is_sealed ? PROT_READ : protection);
}

void redirect_imports(const dl_phdr_info* object, std::string_view name, ElfW(Addr) replacement) {
  std::array<ElfW(Addr), DT_NUM> dynamic{};
  for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    // glibc turns the offsets in a dynamic section into addresses only if it can write there.
    if (segment.p_type != PT_DYNAMIC || (segment.p_flags & PF_W) == 0) continue;
    for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(object->dlpi_addr + segment.p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag < DT_NUM) dynamic.at(entry->d_tag) = entry->d_un.d_ptr;
    }
  }
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(dynamic[DT_SYMTAB]);
  const auto* names = reinterpret_cast<const char*>(dynamic[DT_STRTAB]);
  for (const auto& [table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
    for (const ElfW(Rela) & relocation : std::span(reinterpret_cast<const ElfW(Rela)*>(dynamic.at(table)),
                                                   dynamic.at(size) / sizeof(ElfW(Rela)))) {
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (&symbol != symbols && symbol.st_shndx == SHN_UNDEF && relocation.r_addend == 0 &&
          name == names + symbol.st_name)
        overwrite(object->dlpi_addr + relocation.r_offset, replacement, *object);
    }
  }
}

int redirect_in(dl_phdr_info* object, std::size_t /*size*/, void* wanted) {
  const auto& [name, definition, replacement] = *static_cast<const Redirection*>(wanted);
  overwrite(reinterpret_cast<ElfW(Addr)>(&definition->st_value), replacement - object->dlpi_addr, *object);
  redirect_imports(object, name, replacement);
  return 0;
}

int redirect_if_program(dl_phdr_info* object, std::size_t /*size*/, void* wanted) {
  const Redirection& redirection = *static_cast<const Redirection*>(wanted);
  if (const std::string_view path = object->dlpi_name;
      path.empty() || path.find("/libpython") != std::string_view::npos)
    redirect_imports(object, redirection.name, redirection.replacement);
  return 0;
}

}  // namespace

void redirect_function(void* original, void* replacement) {
  Dl_info found{};
  void* definition = nullptr;
  if (dladdr1(original, &found, &definition, RTLD_DL_SYMENT) == 0 || found.dli_saddr != original ||
      definition == nullptr)
    return;
  Redirection wanted{found.dli_sname, static_cast<const ElfW(Sym)*>(definition),
                     reinterpret_cast<ElfW(Addr)>(replacement)};
  dl_iterate_phdr(redirect_in, &wanted);
}

void redirect_in_program(std::string_view name, void* replacement) {
  Redirection wanted{name, nullptr, reinterpret_cast<ElfW(Addr)>(replacement)};
  dl_iterate_phdr(redirect_if_program, &wanted);
}

}  // namespace gpuwait
// NOLINTEND(performance-no-int-to-ptr)
