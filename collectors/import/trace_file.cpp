#include "collectors/import/trace_file.hpp"

#include <fmt/format.h>

#include "collectors/import/foreign_file.hpp"
#include "collectors/import/imported_trace.hpp"
#include "collectors/import/input_file.hpp"
#include "collectors/import/nsight/read.hpp"
#include "collectors/import/nsight/report.hpp"
#include "collectors/import/pytorch/read.hpp"
#include "collectors/import/refusal.hpp"
#include "collectors/record/spool_folder.hpp"
#include "text/error.hpp"
#include "trace/store/file.hpp"
#include "trace/store/schema.hpp"
#include "trace/total_time.hpp"

namespace gpuwait::importing {
namespace {

namespace fs = std::filesystem;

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

Trace read_database(const std::string& name, InputFile& input) {
  const std::string_view head = input.head();
  TemporaryFolder folder;
  fs::path stored = input.path();
  if (input.compression() != nullptr) {
    check_size(stated_size(head), copy_limit);
    stored = input.copy_to(folder, copy_limit);
  }
  if (file::header_field(head, 68, 4) != file::application_id) {
    check_whole(head, fs::file_size(stored));
    return imported_trace(read_nsight(stored));
  }
  try {
    return read_trace(stored);
  } catch (const InputError& error) {
    std::string message = error.what();
    if (message.starts_with(stored.native())) message.replace(0, stored.native().size(), name);
    throw InputError(message);
  }
}

Trace read_any(const TraceFile& file) {
  InputFile input(file.path, file.budget);
  switch (form_of(input.head())) {
    case Form::database:
      return read_database(file.name, input);
    case Form::json: {
      const Content content = input.load(json_limit);
      return imported_trace(read_pytorch(without_byte_order_mark(content.text())));
    }
    case Form::archive:
      throw Refusal("this is an archive, not a single trace; unpack it, or give it by itself");
    case Form::compressed:
      throw Refusal(
          fmt::format("it is compressed twice; unpack it once with {}", input.compression()->unpacker));
    case Form::other:
      if (const std::optional<std::string> what = describe_foreign(input.head(), file.name))
        throw Refusal(*what);
      // The reports' format is private, so their name counts too, once the content is nothing that we know.
      if (!has_report_extension(file.name))
        throw Refusal(
            "this is not a .gpuwait file, an Nsight Systems SQLite export or a PyTorch profiler JSON");
      break;
    case Form::nsight_report:
      break;
  }
  TemporaryFolder folder;
  InputFile exported(export_report(file.name, input, folder));
  return read_database(file.name, exported);
}

}  // namespace

bool has_trace_extension(std::string_view name) {
  name = without_compression_extension(name);
  return name.ends_with(".gpuwait") || name.ends_with(".json") || name.ends_with(".sqlite") ||
         name.ends_with(".nsys-rep");
}

bool is_hidden_name(std::string_view name) {
  return (name.starts_with('.') && name != "." && name != "..") || name == "__MACOSX";
}

std::optional<Trace> open_trace_file(const TraceFile& file) {
  if (is_spool_folder(file.path)) return read_spool_folder(file.path).merge_all();
  try {
    Trace trace = read_any(file);
    check_total_time(trace);
    return trace;
  } catch (const OtherJson&) {
    if (file.found_in.empty()) rethrow_about(file.name);
    return std::nullopt;
  } catch (...) {
    rethrow_about(file.name);
  }
}

}  // namespace gpuwait::importing
