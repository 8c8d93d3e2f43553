#include "collectors/import/open_trace.hpp"

#include <SQLiteCpp/Exception.h>
#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <string_view>

#include "collectors/import/imported_trace.hpp"
#include "collectors/import/input_file.hpp"
#include "collectors/import/nsight/read.hpp"
#include "collectors/import/pytorch/read.hpp"
#include "collectors/import/refusal.hpp"
#include "text/error.hpp"
#include "trace/invariants.hpp"
#include "trace/store/file.hpp"
#include "trace/store/schema.hpp"
#include "trace/total_time.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;
using namespace importing;
using namespace std::string_view_literals;

// The limit for JSON is also simdjson's.
constexpr std::uint64_t unzipped_database_limit = std::uint64_t{64} << 30;
constexpr std::uint64_t json_limit = (std::uint64_t{4} << 30) - 1;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string shell_word(const fs::path& path) {
  // nsys would take a leading dash for an option, quoted or not.
  std::string word = (path.native().starts_with('-') ? "./" : "") + path.native();
  constexpr std::string_view safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
  if (word.find_first_not_of(safe) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

bool has_report_extension(const fs::path& path) {
  return path.extension() == ".nsys-rep" || path.extension() == ".qdrep";
}

[[noreturn]] void refuse_report(const fs::path& path, bool gzipped) {
  fs::path report = path;
  std::string command;
  if (gzipped) {
    if (report.extension() == ".gz") report.replace_extension();
    if (report == path || !has_report_extension(report)) report += ".nsys-rep";
    command = fmt::format("gunzip < {} > {} && ", shell_word(path), shell_word(report));
  }
  fs::path output = report;
  if (has_report_extension(output)) output.replace_extension();
  output += ".sqlite";
  throw Refusal(fmt::format(
      "this is an Nsight Systems report, which only nsys can read; export it, and open the export:\n"
      "  {}nsys export --type sqlite --output {} {}",
      command, shell_word(output), shell_word(report)));
}

std::uint64_t stated_size(std::string_view head) {
  const std::uint64_t page = file::header_field(head, 16, 2) == 1 ? 65536 : file::header_field(head, 16, 2);
  return page * file::header_field(head, 28, 4);
}

// SQLite would fill a last page that is cut short with zeros.
void check_whole(std::string_view head, std::uint64_t size) {
  if (size < 100 || size < stated_size(head)) {
    throw Refusal(fmt::format("the file is truncated after {} bytes; copy or export it again", size));
  }
}

// `stored` is `path`, or its unzipped copy.
Trace read_database(const fs::path& path, const fs::path& stored, std::string_view head) {
  if (file::header_field(head, 68, 4) != file::application_id) {
    check_whole(head, fs::file_size(stored));
    return imported_trace(read_nsight(stored));
  }
  try {
    return read_trace(stored);
  } catch (const InputError& error) {
    std::string message = error.what();
    if (message.starts_with(stored.native())) message.replace(0, stored.native().size(), path.native());
    throw InputError(message);
  }
}

std::string_view without_mark(std::string_view text) {
  return text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

bool starts_like_json(std::string_view head) {
  head = without_mark(head);
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && (head[first] == '{' || head[first] == '[');
}

Trace read_any(const fs::path& path) {
  InputFile input(path);
  const std::string_view head = input.head();
  if (head.starts_with("SQLite format 3\0"sv)) {
    if (!input.gzipped()) return read_database(path, path, head);
    check_size(stated_size(head), unzipped_database_limit);
    const TemporaryFile copy;
    input.copy_to(copy, unzipped_database_limit);
    return read_database(path, copy.path(), head);
  }
  if (starts_like_json(head)) {
    const Content content = input.load(json_limit);
    return imported_trace(read_pytorch(without_mark(content.text())));
  }
  // The reports' format is private, so their name counts too, once the content is nothing that we read.
  if (head.starts_with("NVIDIA Tegra Profiler Report") || has_report_extension(path)) {
    refuse_report(path, input.gzipped());
  }
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    throw Refusal("this is UTF-16 text; if it is a PyTorch profiler trace, save it as UTF-8");
  }
  throw Refusal("this is not a .gpuwait file, an Nsight Systems SQLite export or a PyTorch profiler JSON");
}

}  // namespace

Trace open_trace(const fs::path& path) {
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", path.string(), cause));
  };
  const auto damage = [&](const std::exception& cause) {
    return refusal(fmt::format("the file is damaged ({}); copy or record it again", cause.what()));
  };
  try {
    Trace trace = read_any(path);
    check_total_time(trace);
    return trace;
  } catch (const Refusal& cause) {
    throw refusal(cause.what());
  } catch (const Defect& defect) {
    throw damage(defect);
  } catch (const SQLite::Exception& error) {
    throw damage(error);
  } catch (const fs::filesystem_error& error) {
    throw refusal(error.code().message());
  } catch (const std::bad_alloc&) {
    throw refusal("there is not enough memory to read it; record a shorter stretch");
  }
}

}  // namespace gpuwait
