#include "collectors/record/spool_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "collectors/join/merge.hpp"
#include "collectors/join/samples.hpp"
#include "os/cuda_driver.hpp"
#include "os/descriptor.hpp"
#include "text/units.hpp"
#include "trace/invariants.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

}  // namespace

std::vector<fs::path> spools_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.path().filename().string().starts_with(spool_prefix) &&
        !entry.path().has_extension())
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

SpoolFolder::SpoolFolder(const fs::path& stem, HostClock clock, Interval window, Detail detail,
                         std::int64_t most_bytes)
    : path_(fs::absolute(stem).string() + "XXXXXX"), clock_(clock) {
  if (mkdtemp(path_.data()) == nullptr) check_system(-1, ("making the folder " + path_).c_str());
  std::ofstream(path() / control_name) << std::string(sizeof(SpoolControl), '\0');
  control_ = SpoolControl::map(path_);
  if (!control_) {
    fs::remove_all(path_);
    throw RunError(path_ + ": cannot keep records there; is the disk full?");
  }
  lock_ = Descriptor(open((path() / control_name).c_str(), O_RDWR | O_CLOEXEC));
  flock(lock_.get(), LOCK_EX);
  control_->most_bytes = most_bytes;
  control_->origin = clock.origin();
  control_->unix_time = read_clock(CLOCK_REALTIME) - clock.now().time_since_epoch();
  control_->boot = std::hash<std::string>{}(SpoolHead::here().boot);
  control_->detail = detail;
  control_->from = window.start;
  control_->until = window.end;
}

SpoolFolder::~SpoolFolder() {
  std::error_code ignored;
  if (!kept_) fs::remove_all(path_, ignored);
}

std::map<std::string, std::string> SpoolFolder::environment(const fs::path& library) const {
  return {{spool_variable, path_}, {"CUDA_INJECTION64_PATH", library}, {"NVTX_INJECTION64_PATH", library}};
}

void SpoolFolder::stop() {
  const Time now = clock_.now();
  control_->until = std::min(control_->until.load(), now);
  while (control_->unfinished > 0 && clock_.now() < now + 2s) {
    // Those that were killed never finish.
    const auto is_alive = [](const fs::path& file) {
      const std::string name = file.filename().string().substr(std::string_view(spool_prefix).size());
      return kill(static_cast<pid_t>(std::strtol(name.c_str(), nullptr, 10)), 0) == 0;
    };
    if (std::ranges::none_of(spools_in(path_), is_alive)) return;
    std::this_thread::sleep_for(20ms);
  }
}

Trace Recording::merge(std::vector<Trace> traces) const {
  if (traces.empty()) return losses;
  Trace whole = merged(std::move(traces));
  for (const auto& [name, count] : losses.counters) whole.counters[name] += count;
  std::ranges::copy(losses.provenance.notes, std::back_inserter(whole.provenance.notes));
  if (losses.provenance.partial) whole.provenance.partial = losses.provenance.partial;
  return whole;
}

Trace Recording::merge_all() && {
  std::vector<Trace> traces;
  traces.reserve(processes.size());
  for (RecordedProcess& process : processes) traces.push_back(std::move(process.trace));
  return merge(std::move(traces));
}

bool is_spool_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path / control_name, ignored);
}

Recording read_spool_folder(const fs::path& folder, const host::SampledProcesses& sampled,
                            const std::function<void(double)>& on_progress) {
  const SpoolControl::Viewed control = SpoolControl::view(folder);
  if (!control)
    throw InputError(folder.string() +
                     ": its control file cannot be read, or is from another version of gpuwait");
  if (control->is_watched())
    throw InputError(folder.string() + ": this is the working folder of gpuwait watch, and holds no trace");
  std::int64_t ops_seen = 0;
  // Taken first, since a process may still be writing.
  const std::int64_t ops_written = control->ops;
  std::int64_t ops_read = 0;
  Recording recording;
  for (const fs::path& file : spools_in(folder)) {
    try {
      std::optional<RecordedProcess> process = assemble_spool(file, *control, [&](const SpoolChunk& chunk) {
        // Each chunk is read twice.
        ops_seen += std::ssize(chunk.activity.ops);
        if (on_progress)
          on_progress(
              std::min(static_cast<double>(ops_seen) / static_cast<double>(2 * ops_written + 1), 1.0));
      });
      if (!process) continue;
      check_invariants(process->trace);
      for (auto [each, end] = sampled.equal_range(process->head.pid); each != end; ++each)
        add_samples(process->trace, each->second);
      ops_read += process->ops_read;
      recording.processes.push_back(std::move(*process));
    } catch (const std::runtime_error&) {
      ++recording.losses.counters[counter::processes_not_recorded];
      recording.losses.provenance.partial =
          file.filename().string() + " is damaged, or from another version of gpuwait";
    }
  }
  std::ranges::stable_sort(recording.processes, {},
                           [](const RecordedProcess& each) { return each.head.pid; });

  Counters& counters = recording.losses.counters;
  Provenance& provenance = recording.losses.provenance;
  if (ops_read < ops_written && !provenance.partial) {
    provenance.partial =
        fmt::format("{} of the {} ops that were saved are gone, because a file of records was cut or removed",
                    ops_written - ops_read, ops_written);
  }
  // A launcher can carry the environment to hosts that share the folder, but not the clock.
  const auto elsewhere =
      static_cast<std::int64_t>(std::erase_if(recording.processes, [&](const RecordedProcess& each) {
        return std::hash<std::string>{}(each.head.boot) != control->boot;
      }));
  if (elsewhere > 0) {
    provenance.notes.emplace_back(
        "Processes on other hosts were left out. To record them, put `gpuwait record -o NAME-%h-%r.gpuwait` "
        "after the launcher.");
  }
  counters[counter::records_unwritten] = control->records_unwritten;
  counters[counter::processes_not_recorded] += control->processes_unwritten + elsewhere;
  if (control->records_unwritten > 0 || control->processes_unwritten > 0) {
    provenance.partial = "records were lost, because the disk was full or a file could not grow";
  }
  if (control->is_full() && !provenance.partial)
    provenance.partial = fmt::format("the recording ended when its records reached {} (--max-spool)",
                                     format_bytes(control->most_bytes));
  if (control->from > Time{}) {
    provenance.notes.push_back(fmt::format(
        "Recording began after {}. Work launched before then is not in the trace, even if it ran later.",
        format_time(control->from.time_since_epoch())));
  }
  if (control->detail == Detail::light && ops_read > 0) {
    provenance.notes.emplace_back(
        "Recorded with --light: what a sync or an event wait waited for is inferred from times, and calls "
        "are the driver's (cuLaunchKernel), not the runtime's.");
  }
  return recording;
}

fs::path injection_library() {
  if (std::string_view(GPUWAIT_INJECTION_LIBRARY).empty()) throw RunError(built_without_cuda);
  const fs::path library =
      (fs::read_symlink("/proc/self/exe").parent_path() / GPUWAIT_INJECTION_LIBRARY).lexically_normal();
  if (!fs::exists(library))
    throw RunError(library.string() + " is missing; install gpuwait again, with its lib folder");
  return library;
}

}  // namespace gpuwait
