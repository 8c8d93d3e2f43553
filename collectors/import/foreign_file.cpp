#include "collectors/import/foreign_file.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>
#include <vector>

#include "collectors/import/file_form.hpp"

namespace gpuwait::importing {
namespace {

struct ForeignKind {
  std::string_view sign;
  std::string_view description;  // completes "this is"
};

constexpr std::string_view annex_pointer =
    "a git-annex pointer, not the file that it stands for; run `git annex get` on it";
constexpr std::string_view web_page =
    "an HTML page, not a trace; if you downloaded it, the link may lead to a preview or a login";
constexpr std::string_view toml_file =
    "a TOML file, not a trace; give a scenario to `gpuwait run`, and a budget to `gpuwait check --budget`";
constexpr std::string_view utf16_text = "UTF-16 text; if it is a PyTorch profiler trace, save it as UTF-8";
constexpr std::string_view some_program = "a program, not a trace; `gpuwait record -- COMMAND` records one";
constexpr std::string_view pickle =
    "a Python pickle, such as a memory snapshot, not a trace; use torch.profiler's export_chrome_trace";
constexpr std::string_view perfetto_trace =
    "a Perfetto trace, which gpuwait does not read; give the profiler's own file";

// In lower case.
constexpr auto kinds_by_start = std::to_array<ForeignKind>({
    {"version https://git-lfs.github.com/spec/",
     "a Git LFS pointer, not the file that it stands for; run `git lfs pull`, or have CI check out with LFS"},
    {"/annex/objects/", annex_pointer},
    {"<!doctype html", web_page},
    {"<html", web_page},
    {"<?xml", "an XML file, not a trace; if you downloaded it, it may hold the server's error message"},
    {"\xFF\xFE", utf16_text},
    {"\xFE\xFF", utf16_text},
    {"\177elf", some_program},
    {"#!", some_program},
    {"\x80\x04", pickle},
    {"\x80\x05", pickle},
    {"7z\xBC\xAF", "a 7z archive, which gpuwait does not read; unpack it first"},
    {"rar!\x1A", "a RAR archive, which gpuwait does not read; unpack it first"},
    {"\x04\x22m\x18", "an LZ4 file, which gpuwait does not read; unpack it first"},
    {"%pdf-", "a PDF file, not a trace"},
    {"\x89png", "a PNG image, not a trace"},
});

constexpr auto kinds_by_name = std::to_array<ForeignKind>({
    {".toml", toml_file},
    {".py", some_program},
    {".dvc", "a DVC pointer, not the file that it stands for; run `dvc pull`, and name that file"},
    {".ncu-rep", "an Nsight Compute report, which has no timeline; record with Nsight Systems or gpuwait"},
    {".qdstrm", "an unfinished Nsight Systems recording; make a report of it with Nsight's QdstrmImporter"},
    {".xplane.pb", "an XProf profile, which gpuwait does not read; record the program with `gpuwait record`"},
    {".pftrace", perfetto_trace},
    {".perfetto-trace", perfetto_trace},
});

// Those that are neither blank nor comments.
std::vector<std::string> telling_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream >> std::ws, line);) {
    if (!line.starts_with('#')) lines.push_back(line);
  }
  return lines;
}

// [table], [[table]] or key = value.
bool is_toml_line(std::string_view line) {
  const std::size_t start = line.find_first_not_of('[');
  const std::size_t end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.", start);
  if (end == std::string_view::npos || end == start) return false;
  const std::size_t next = line.find_first_not_of(start == 0 ? " \t" : "] \t\r", end);
  if (start == 0) return next != std::string_view::npos && line[next] == '=';
  return line[end] == ']' && (next == std::string_view::npos || line[next] == '#');
}

bool is_csv(const std::vector<std::string>& lines) {
  const auto commas = [](const std::string& line) { return std::ranges::count(line, ','); };
  // A row has more commas than the header if some are in quotes.
  return commas(lines[0]) > 0 && lines[0].find(", ") == std::string::npos &&
         (lines.size() == 1 || commas(lines[1]) >= commas(lines[0]));
}

std::optional<std::string_view> foreign_kind(std::string_view head, std::string_view name) {
  if (head.find_first_not_of('\0') == std::string_view::npos)
    return "a file that starts with nothing but zeros, as after a crash or a failed copy; copy it again";
  std::string text(without_byte_order_mark(head));
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  for (const auto& [start, description] : kinds_by_start) {
    if (text.starts_with(start)) return description;
  }
  for (const auto& [ending, description] : kinds_by_name) {
    if (without_compression_extension(name).ends_with(ending)) return description;
  }
  const std::vector<std::string> lines = telling_lines(text);
  if (lines.empty() || text.find('\0') != std::string::npos) return std::nullopt;
  if (lines[0].find(".git/annex/objects/") != std::string::npos) return annex_pointer;
  if (is_toml_line(lines[0])) return toml_file;
  if (is_csv(lines)) return "a CSV file, not a trace; give the trace that it was made from";
  return std::nullopt;
}

}  // namespace

std::optional<std::string> describe_foreign(std::string_view head, std::string_view name) {
  const std::optional<std::string_view> kind = foreign_kind(head, name);
  if (!kind) return std::nullopt;
  return "this is " + std::string(*kind);
}

}  // namespace gpuwait::importing
