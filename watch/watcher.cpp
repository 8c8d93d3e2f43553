#include "watch/watcher.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "collectors/record/recorder.hpp"
#include "os/foreground.hpp"
#include "os/output_files.hpp"
#include "os/thread_id.hpp"
#include "text/error.hpp"
#include "trace/store/file.hpp"
#include "watch/examiner.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view working_folder_stem = ".spool-";
// Of records: in the watcher's memory, and on the disk while they are on their way there.
constexpr std::int64_t most_window_bytes = 256 << 20;
constexpr std::int64_t most_spool_bytes = 256 << 20;
constexpr Nanos between_reads = 20ms;
constexpr int lowest_priority = 19;

std::vector<fs::path> working_folders_in(const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().filename().string().starts_with(working_folder_stem) && is_spool_folder(entry))
      found.push_back(entry);
  }
  return found;
}

// A watcher that was killed leaves its folder. One that has only just made it has not yet said that it
// watches.
void remove_abandoned_folders(const fs::path& folder) {
  for (const fs::path& each : working_folders_in(folder)) {
    const SpoolControl::Viewed control = SpoolControl::view(each);
    if (std::error_code ignored; control && control->is_watched() && !is_attended(each))
      fs::remove_all(each, ignored);
  }
}

void check_outputs(const WatchOptions& options) {
  if (options.metrics && fs::is_directory(*options.metrics))
    throw InputError("--metrics " + *options.metrics +
                     ": that is a folder; name a file in it, such as gpuwait.prom");
  if (options.metrics)
    std::ignore = DraftFile(expand_output_name(*options.metrics, SpoolHead::here(), "--metrics"));
  std::ignore = TraceOutput(options.folder / new_output_name("request", ".gpuwait"));
}

// A failure is said once, and the watcher goes on: the disk may have room again later.
class Steps {
 public:
  explicit Steps(const WatchOptions& options) : options_(options) {}

  void take(const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception& error) {
      if (!std::exchange(has_failed_, true))
        options_.say(std::string("some records could not be examined: ") + error.what());
    }
  }

 private:
  const WatchOptions& options_;
  bool has_failed_ = false;
};

void watch_until_it_ends(const WatchOptions& options, SpoolFolder& spool, Foreground& program) {
  const HostClock clock(spool.control().origin);
  host::Sampler sampler(spool.path(), spool.control(), options.with_stacks);
  Window window(spool, options.keep, most_window_bytes);
  Examiner examiner(options, program, spool, window, sampler);
  std::jthread reading([&](const std::stop_token& stop) {
    Steps steps(options);
    for (Time next_trim; !stop.stop_requested(); std::this_thread::sleep_for(between_reads)) {
      steps.take([&] { window.read(); });
      if (clock.now() < next_trim) continue;
      sampler.keep_only(window.sampled_stretches());
      next_trim = clock.now() + 1s;
    }
  });
  std::jthread examining([&](const std::stop_token& stop) {
    setpriority(PRIO_PROCESS, static_cast<id_t>(own_thread_id()), lowest_priority);
    for (Steps steps(options); !stop.stop_requested(); std::this_thread::sleep_for(between_reads)) {
      const Time began = clock.now();
      steps.take([&] { examiner.step(); });
      window.note_examination(began);
    }
  });
  while (!program.wait(1s)) {
  }
  examining.request_stop();
  Steps steps(options);
  steps.take([&] { spool.stop(); });
  reading = {};
  steps.take([&] { window.read_last(); });
  examining = {};
  if (!program.failed_to_start() || !spools_in(spool.path()).empty()) steps.take([&] { examiner.finish(); });
}

}  // namespace

void watch_program(const WatchOptions& options) {
  refuse_another_profiler();
  check_driver(options.say);
  const fs::path library = injection_library();
  make_folder(options.folder);
  check_outputs(options);
  remove_abandoned_folders(options.folder);
  // Large blocks go back to the system when they are freed, so that memory does not creep up over days.
  mallopt(M_MMAP_THRESHOLD, 256 << 10);

  std::optional<SpoolFolder> spool(std::in_place, options.folder / working_folder_stem,
                                   HostClock::starting_now(), Interval{Time{}, Time::max()}, Detail::full,
                                   most_spool_bytes);
  spool->control().whole_graphs = options.whole_graphs;
  spool->control().hang_after = options.hang_after;
  Foreground program(options.command, spool->environment(library), Foreground::Orphaned::lives);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);  // a write that is refused must not end the watcher
  Steps(options).take([&] { watch_until_it_ends(options, *spool, program); });
  spool.reset();
  while (!program.wait(1s)) {
  }
  program.exit_as_it_did();
}

std::vector<std::string> ask_for_saves(const fs::path& folder) {
  struct Asked {
    fs::path path;
    SpoolControl::Mapped control;
    std::int64_t number = 0;
  };
  std::vector<Asked> asked;
  for (const fs::path& each : working_folders_in(folder)) {
    SpoolControl::Mapped control = SpoolControl::map(each);
    if (!control || !control->is_watched() || !is_attended(each)) continue;
    const std::int64_t number = ++control->saves_asked;
    asked.push_back({each, std::move(control), number});
  }
  if (asked.empty())
    throw InputError(
        folder.string() +
        ": no watcher of this user and this version runs there; -o names the folder that it was given");
  std::vector<std::string> paths;
  for (const auto& [path, control, number] : asked) {
    while (control->saves_answered < number && is_attended(path)) std::this_thread::sleep_for(between_reads);
    if (control->saves_answered >= number && control->answer.front() != '\0')
      paths.emplace_back(control->answer.data());
  }
  if (paths.size() < asked.size())
    throw RunError(fmt::format("{} of {} watchers could not save; their own output says why",
                               asked.size() - paths.size(), asked.size()));
  return paths;
}

}  // namespace gpuwait
