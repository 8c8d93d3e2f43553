#include "collectors/record/recorder.hpp"

#include <fmt/format.h>

#include <thread>

#include "collectors/record/spool_folder.hpp"
#include "os/cuda_driver.hpp"
#include "os/foreground.hpp"
#include "os/output_files.hpp"
#include "os/progress_line.hpp"
#include "text/error.hpp"
#include "text/units.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::string why_no_trace(const Recording& recording, const RecordOptions& options) {
  const bool has_end = options.window.end != Time::max();
  if (recording.processes.empty() && !recording.losses.provenance.partial) {
    return fmt::format(
        "{} {} CUDA, so no trace was written. gpuwait cannot see a process that runs under another profiler "
        "such as Nsight, as another user, without its environment, or after the command has ended.",
        options.command.front(), has_end ? "has not used" : "never used");
  }
  return fmt::format(
      "no GPU work was recorded{}, so no trace was written.",
      has_end || options.window.start > Time{} ? " in the time that --delay and --duration chose" : "");
}

void save_traces(SpoolFolder& spool, const host::SampledProcesses& sampled, const std::string& pattern,
                 const RecordOptions& options, bool started) {
  if (!is_spool_folder(spool.path()))
    throw RunError(spool.path().string() + " was removed while it held the records, so no trace was written");
  spool.stop();
  Recording recording = [&] {
    ProgressLine progress(fmt::format("reading {} of records", format_bytes(spool.control().bytes)),
                          ProgressLine::InLogs::shown);
    return read_spool_folder(spool.path(), sampled, [&](double share) { progress.set_done(share); });
  }();
  std::map<std::string, std::vector<Trace>> files;
  bool any_ops = false;
  for (RecordedProcess& process : recording.processes) {
    any_ops = any_ops || !process.trace.ops.empty();
    files[expand_output_name(pattern, process.head)].push_back(std::move(process.trace));
  }
  if (files.empty()) files[""];
  for (auto& [path, traces] : files) options.save(recording.merge(std::move(traces)), path);
  if (any_ops) return;
  if (started || !recording.processes.empty()) options.say(why_no_trace(recording, options));
  if (fs::exists(pattern) && !fs::is_empty(pattern))
    options.say(pattern + " is from an earlier run, and is unchanged");
}

}  // namespace

std::string expand_output_name(const std::string& pattern, const SpoolHead& process, const char* flag) {
  const auto refusal = [&](const char* problem) {
    return InputError(fmt::format("{} {}: {}", flag, pattern, problem));
  };
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%') {
      name += pattern[at];
      continue;
    }
    const char letter = pattern[++at];
    if (letter == 'p' || letter == 'r') {
      // Which folders they would name is not known before the program has run.
      if (pattern.find('/', at) != std::string::npos)
        throw refusal("%p and %r belong in the file's name, not in a folder's");
      name += letter == 'p' ? std::to_string(process.pid) : process.rank;
      if (letter == 'r' && process.rank.empty()) name += '0';
    } else if (letter == 'h' || letter == '%') {
      name += letter == 'h' ? process.host : "%";
    } else {
      throw refusal("after % comes h (host), p (pid), r (rank), or another % for the sign itself");
    }
  }
  return name;
}

void refuse_another_profiler() {
  const char* injected = std::getenv("CUDA_INJECTION64_PATH");
  if (injected == nullptr || *injected == '\0' || std::getenv(spool_variable) != nullptr) return;
  throw InputError(
      fmt::format("another profiler is injected already (CUDA_INJECTION64_PATH={}), and a program can have "
                  "only one; run without it",
                  injected));
}

void check_driver(const std::function<void(const std::string&)>& say) {
  // With no driver in sight here, the program may still find one, as it does in a container.
  const int driver = driver_cuda_version();
  if (driver == 0 || driver >= cuda_version::oldest_supported) return;
  const std::string has = "the NVIDIA driver supports only CUDA " + cuda_version_text(driver);
  if (driver < cuda_version::oldest_to_record) {
    throw RunError(has +
                   ", and recording needs CUDA 12. The program was not started; install driver 570 or later");
  }
  say(has + ". gpuwait is made for 12.8 and later (driver 570), and may record less, or nothing");
}

void record_program(const RecordOptions& options) {
  const SpoolHead self = SpoolHead::here();
  const std::string pattern = options.output.value_or(new_output_name(
      fs::path(options.command.front()).filename().string() + (self.rank.empty() ? "" : "-rank" + self.rank),
      ".gpuwait"));
  const std::string path = expand_output_name(pattern, self);
  const TraceOutput writable(path);  // or it throws
  for (const std::string& word : options.command) {
    if (std::error_code absent; fs::equivalent(path, word, absent))
      throw InputError(path + ": -o names a file of the command itself; choose another name for the trace");
  }
  refuse_another_profiler();
  check_driver(options.say);
  if (!self.rank.empty() && pattern.find('%') == std::string::npos &&
      fs::path(path).filename().string().find(self.rank) == std::string::npos) {
    options.say(
        fmt::format("this is rank {}, and other ranks that write {} will replace it; put %r in the name",
                    self.rank, path));
  }
  const fs::path library = injection_library();

  // Beside the output, because a temporary folder is often in memory.
  const HostClock clock = HostClock::starting_now();
  std::optional<SpoolFolder> spool(std::in_place, fs::path(path).replace_filename("gpuwait-spool-"), clock,
                                   options.window, options.detail, options.most_bytes);
  Foreground program(options.command, spool.value().environment(library));
  std::optional<host::Sampler> sampler;
  if (options.detail == Detail::full) sampler.emplace(spool->path(), spool->control(), options.with_stacks);
  while (!program.wait(50ms) && clock.now() < options.window.end && !spool->control().is_full()) {
  }
  if (spool->control().is_full() && !program.wait(0s)) {
    options.say(fmt::format(
        "the records have reached {} after {}, so the recording ends here and the program goes on. "
        "--max-spool raises the cap, and gpuwait watch needs none",
        format_bytes(options.most_bytes), format_time(clock.now().time_since_epoch())));
  }

  const bool started = !program.failed_to_start();
  // The program may still be running. So a second thread saves, and catches its own failures, while this one
  // goes on passing signals to the program.
  std::jthread saver([&] {
    try {
      save_traces(*spool, sampler ? sampler->finish() : host::SampledProcesses(), pattern, options, started);
    } catch (const std::exception& error) {
      options.say(error.what());
      if (is_spool_folder(spool->path())) {
        spool->keep();
        options.say(
            fmt::format("the records are kept in {}, which opens as a trace", spool->path().string()));
      }
    }
    sampler.reset();
    spool.reset();
  });
  while (!program.wait(1s)) {
  }
  saver.join();
  program.exit_as_it_did();
}

}  // namespace gpuwait
