#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "collectors/host/sampler.hpp"
#include "collectors/record/assemble.hpp"
#include "os/descriptor.hpp"

namespace gpuwait {

// The recorder's side of a recording: a private folder that recorded processes write to. It is removed at
// destruction, which also tells any that still run to stop recording.
class SpoolFolder {
 public:
  // The folder's name is `stem` and six more characters. Throws a RunError if it cannot be made.
  SpoolFolder(const std::filesystem::path& stem, HostClock clock, Interval window,
              Detail detail = Detail::full, std::int64_t most_bytes = INT64_MAX);
  SpoolFolder(const SpoolFolder&) = delete;
  SpoolFolder& operator=(const SpoolFolder&) = delete;
  ~SpoolFolder();

  [[nodiscard]] std::filesystem::path path() const { return path_; }
  // Makes a program and its children record into the folder.
  [[nodiscard]] std::map<std::string, std::string> environment(const std::filesystem::path& library) const;

  [[nodiscard]] SpoolControl& control() const { return *control_; }
  void keep() { kept_ = true; }

  [[nodiscard]] bool has_ops() const { return control_->ops > 0; }
  // Tells the processes that still run to save what they have, and waits for that, two seconds at most.
  void stop();

 private:
  std::string path_;
  HostClock clock_;
  SpoolControl::Mapped control_;
  Descriptor lock_;  // see is_attended()
  bool kept_ = false;
};

struct Recording {
  std::vector<RecordedProcess> processes;  // all that started CUDA on one host, in the order of their pids
  Trace losses;                            // counters and notes that concern the whole recording

  // The processes' traces and the losses, on one timeline.
  [[nodiscard]] Trace merge(std::vector<Trace> traces) const;
  [[nodiscard]] Trace merge_all() &&;
};

// The files that hold a process's head, in the order of their names.
std::vector<std::filesystem::path> spools_in(const std::filesystem::path& folder);

bool is_spool_folder(const std::filesystem::path& path);

// Also reads the folder that a killed recorder left behind. A damaged file is counted and left out.
Recording read_spool_folder(const std::filesystem::path& folder, const host::SampledProcesses& sampled = {},
                            const std::function<void(double)>& on_progress = {});

// The library to inject, which is installed beside the program. Throws a RunError if it is not there.
std::filesystem::path injection_library();

}  // namespace gpuwait
