#include "collectors/import/nsight/report.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <csignal>
#include <fstream>

#include "collectors/import/refusal.hpp"
#include "os/child_process.hpp"
#include "text/error.hpp"

namespace gpuwait::importing {
namespace {

namespace fs = std::filesystem;

std::string shell_word(const fs::path& path) {
  // nsys would take a leading dash for an option, quoted or not.
  std::string word = (path.native().starts_with('-') ? "./" : "") + path.native();
  constexpr std::string_view safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
  if (word.find_first_not_of(safe) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

std::string export_command(const fs::path& path, const Compression* compression) {
  fs::path report = path;
  std::string command;
  if (compression != nullptr) {
    report = without_compression_extension(path.native());
    if (report == path || !has_report_extension(report)) report += ".nsys-rep";
    command = fmt::format("{} < {} > {} && ", compression->unpacker, shell_word(path), shell_word(report));
  }
  fs::path output = report;
  if (has_report_extension(output)) output.replace_extension();
  output += ".sqlite";
  return fmt::format("{}nsys export --type sqlite --output {} {}", command, shell_word(output),
                     shell_word(report));
}

[[noreturn]] void refuse_report(const std::string& name, const InputFile& report) {
  // One that came from an archive or a pipe has no path that the user could give to nsys.
  const bool is_copy = report.path() != name;
  throw Refusal(fmt::format(
      "this is an Nsight Systems report, which only nsys can read; {}export it, and open the export:\n  {}",
      is_copy ? "save it as a file, " : "",
      is_copy ? export_command("run.nsys-rep", nullptr) : export_command(name, report.compression())));
}

// The end of what nsys printed, on one line and without its progress bar.
std::string last_words(const fs::path& log) {
  constexpr std::size_t most = 400;
  std::string words;
  std::ifstream file(log);
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    line.erase(0, line.rfind('\r') + 1);
    if (!line.empty() && !(line.starts_with('[') && line.ends_with(']'))) words += ' ' + line;
    if (words.size() > most) words.erase(0, words.size() - most);
  }
  return words.empty() ? "" : " It said:" + words;
}

}  // namespace

bool has_report_extension(const fs::path& path) {
  return path.extension() == ".nsys-rep" || path.extension() == ".qdrep";
}

bool can_export_reports() { return find_program("nsys").has_value(); }

fs::path export_report(const std::string& name, InputFile& report, TemporaryFolder& folder) {
  const std::optional<fs::path> nsys = find_program("nsys");
  if (!nsys) refuse_report(name, report);
  // nsys goes by the extension.
  const fs::path input = report.compression() == nullptr && has_report_extension(report.path())
                             ? fs::absolute(report.path())
                             : report.copy_to(folder, copy_limit, ".nsys-rep");
  const TemporaryCopy log(folder);
  fs::path output = folder.new_path(".sqlite");
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  try {
    ChildProcess exporter({.program = *nsys,
                           .arguments = {"export", "--type", "sqlite", "--output", output, input},
                           .descriptors = {{STDIN_FILENO, nothing.get()},
                                           {STDOUT_FILENO, log.descriptor()},
                                           {STDERR_FILENO, log.descriptor()}},
                           .signal_if_orphaned = SIGKILL});
    while (!exporter.wait(std::chrono::hours(1))) {
    }
    if (exporter.has_succeeded() && fs::exists(output) && !fs::is_empty(output)) return output;
    throw Refusal(
        fmt::format("{} could not export this Nsight Systems report, and {}.{}\n"
                    "nsys must be at least as new as the report, and TMPDIR must have room for the export.",
                    nsys->string(), exporter.fate(), last_words(log.path())));
  } catch (const RunError& error) {
    throw Refusal(
        fmt::format("this is an Nsight Systems report, which only nsys can read: {}", error.what()));
  }
}

}  // namespace gpuwait::importing
