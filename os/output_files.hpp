#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/pending_file.hpp"

// A failure to write is an InputError that names the path. A file named "-" goes to standard output.
namespace gpuwait {

// With its parents, if need be.
void make_folder(const std::filesystem::path& folder);

// How the one report that is JSON begins, by which it is told from a trace.
inline constexpr std::string_view perfetto_start = R"({"displayTimeUnit":"ns","traceEvents":[)";

// A file written under another name, where only its owner can read it, and removed unless it is put in place.
class DraftFile {
 public:
  // Throws an InputError if a trace, a scenario or a budget is there.
  explicit DraftFile(const std::filesystem::path& destination);

  void write(const std::function<void(std::ostream&)>& write_to) const;
  void put_in_place() const;

 private:
  std::filesystem::path destination_;
  mutable PendingFile draft_;
};

// A name that nothing in the working folder has yet, such as priority-latency-20260131-093000-4711.gpuwait.
std::string new_output_name(std::string stem, const std::string& extension);

// The reports that a command's flags ask for. All appear together, or none does.
class OutputFiles {
 public:
  using Writer = std::function<void(std::ostream&)>;

  // No output may replace one of `inputs`.
  explicit OutputFiles(std::vector<std::string> inputs) : taken_(std::move(inputs)) {}

  // Throws an InputError if this command uses the path already.
  void reserve(const std::string& flag, const std::string& path);
  // Does nothing without a path. Throws an InputError at once if the file could not be written.
  void add(const std::string& flag, const std::optional<std::string>& path, Writer writer);

  // `meanwhile` is called when all are ready and before any is in place.
  void write(const std::function<void()>& meanwhile = {}) const;

 private:
  std::vector<std::string> taken_;
  std::string standard_output_flag_;  // the flag that was given "-", if one was
  std::vector<std::pair<std::string, Writer>> files_;
};

}  // namespace gpuwait
