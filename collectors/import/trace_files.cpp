#include "collectors/import/trace_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "collectors/import/archive_members.hpp"
#include "collectors/import/input_file.hpp"
#include "collectors/import/nsight/report.hpp"
#include "collectors/import/refusal.hpp"
#include "collectors/record/spool_folder.hpp"
#include "os/standard_streams.hpp"
#include "text/units.hpp"

namespace gpuwait::importing {
namespace {

namespace fs = std::filesystem;

// A stream may never end. If it starts like no trace, its head is enough to say what it is.
fs::path save_stream(int stream, TemporaryFolder& folder) {
  std::string head(head_size, '\0');
  head.resize(read_fully(stream, head));
  const Form form = form_of(head);
  TemporaryCopy copy(folder, form == Form::json ? json_limit : copy_limit);
  copy.append(head);
  if (form != Form::other) copy.append_all([&](std::span<char> into) { return read_fully(stream, into); });
  return copy.path();
}

// The regular file that has the bytes of `path`.
fs::path stored_file(const fs::path& path, TemporaryFolder& folder) {
  if (is_standard_stream(path)) {
    claim_standard_input("a trace");
    return save_stream(STDIN_FILENO, folder);
  }
  if (std::error_code absent; !fs::is_fifo(path, absent)) return path;
  const Descriptor pipe(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (pipe.get() < 0) throw std::system_error(errno, std::generic_category());
  return save_stream(pipe.get(), folder);
}

enum class Depth : bool { top, all };

// Links to folders are not followed.
std::set<std::string> names_like_traces(const fs::path& folder, Depth depth) {
  std::set<std::string> names;
  const fs::directory_options options =
      depth == Depth::top ? fs::directory_options::none : fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(folder, options), end; entry != end; ++entry) {
    const std::string name = entry->path().filename();
    if (depth == Depth::top || is_hidden_name(name)) entry.disable_recursion_pending();
    if (std::error_code broken;
        has_trace_extension(name) && !is_hidden_name(name) && !entry->is_directory(broken))
      names.insert(entry->path());
  }
  return names;
}

// A folder of logs often has its settings on top, as JSON, and its traces further down.
bool may_be_trace(const std::string& path) try {
  const InputFile input(path);
  const auto has = [&](std::string_view key) { return input.head().find(key) != std::string_view::npos; };
  return form_of(input.head()) != Form::json || has("\"schemaVersion\"") || has("\"deviceProperties\"") ||
         has("\"traceEvents\"");
} catch (const std::runtime_error&) {
  return true;  // and reading it will say what is wrong
}

std::vector<TraceFile> files_in_folder(const std::string& folder) {
  std::set<std::string> paths = names_like_traces(folder, Depth::top);
  if (std::ranges::none_of(paths, may_be_trace)) paths = names_like_traces(folder, Depth::all);
  if (paths.empty())
    throw Refusal("this is a folder with no .gpuwait, .json, .sqlite or .nsys-rep file; name a trace file");
  std::vector<TraceFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back({.name = path, .path = path, .found_in = folder});
  return files;
}

// Leaves out each report whose export is there. Without nsys it leaves out all, unless nothing else is there.
void choose_reports(std::vector<TraceFile>& files, std::vector<std::string>& notes) {
  const auto plain_name = [](const TraceFile& file) {
    return fs::path(without_compression_extension(file.name));
  };
  const auto is_report = [&](const TraceFile& file) { return has_report_extension(plain_name(file)); };
  std::set<fs::path> present;
  for (const TraceFile& file : files) present.insert(plain_name(file));
  std::erase_if(files, [&](const TraceFile& file) {
    return is_report(file) && present.contains(plain_name(file).replace_extension(".sqlite"));
  });
  const auto is_other_trace = [&](const TraceFile& file) {
    return !is_report(file) && may_be_trace(file.path);
  };
  const auto first = std::ranges::find_if(files, is_report);
  if (first == files.end() || can_export_reports() || std::ranges::none_of(files, is_other_trace)) return;
  const std::string name = first->name;
  notes.push_back(
      fmt::format("skipped {}: only nsys can read an Nsight Systems report, and it is not on the PATH",
                  files_phrase(name, std::erase_if(files, is_report))));
}

std::vector<TraceFile> files_at(const std::string& path, TemporaryFolder& folder,
                                std::vector<std::string>& notes) {
  const std::string name = input_name(path);
  try {
    if (std::error_code absent; !is_standard_stream(path) && fs::is_directory(path, absent))
      return is_spool_folder(path) ? std::vector<TraceFile>{{.name = name, .path = path}}
                                   : files_in_folder(path);
    InputFile input(stored_file(path, folder));
    if (form_of(input.head()) == Form::archive) return unpack_traces(name, input, folder, notes);
    return {{.name = name, .path = input.path()}};
  } catch (...) {
    rethrow_about(name);
  }
}

}  // namespace

TraceFiles trace_files_at(std::span<const std::string> paths, TemporaryFolder& folder) {
  TraceFiles all;
  for (const std::string& path : paths) {
    std::vector<TraceFile> files = files_at(path, folder, all.notes);
    choose_reports(files, all.notes);
    std::ranges::move(files, std::back_inserter(all.files));
  }
  return all;
}

std::string files_phrase(const std::string& first, std::size_t count) {
  const auto others = static_cast<std::int64_t>(count) - 1;
  return others == 0
             ? first
             : fmt::format("{} and {} other file{}", first, format_count(others), others == 1 ? "" : "s");
}

}  // namespace gpuwait::importing
