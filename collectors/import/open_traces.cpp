#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <future>
#include <iostream>
#include <set>

#include "analysis/jobs/range_jobs.hpp"
#include "collectors/import/open_trace.hpp"
#include "collectors/import/rank_files.hpp"
#include "collectors/import/shared_gpus.hpp"
#include "collectors/import/trace_files.hpp"
#include "collectors/join/merge.hpp"
#include "os/progress_line.hpp"
#include "os/standard_streams.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"
#include "text/spelling.hpp"

namespace gpuwait {
namespace {

using namespace importing;

// Each reader holds a whole file in memory.
constexpr unsigned most_readers = 4;

// The traces of some files. Once they have too many ops, those with collectives keep nothing else.
class OpenedFiles {
 public:
  OpenedFiles(std::span<const TraceFile> files, std::size_t most_ops, ProgressLine& progress) {
    if (files.size() <= files_read_whole) most_ops = SIZE_MAX;
    const unsigned readers = std::clamp(std::thread::hardware_concurrency(), 1U, most_readers);
    const std::launch launch = files.size() == 1 ? std::launch::deferred : std::launch::async;
    std::deque<std::future<std::optional<Trace>>> reading;
    std::size_t ops = 0;
    std::size_t thinned = 0;
    auto next = files.begin();
    for (std::size_t done = 0; done < files.size(); ++done) {
      if (done > 0) progress.set_done(static_cast<double>(done) / static_cast<double>(files.size()));
      for (; next != files.end() && reading.size() < readers; ++next)
        reading.push_back(std::async(launch, open_trace_file, *next));
      std::optional<Trace> trace = reading.front().get();
      reading.pop_front();
      (trace ? files_ : skipped).push_back(files[done]);
      if (!trace) continue;
      ops += traces.emplace_back(std::move(*trace)).ops.size();
      is_thin_.push_back(false);
      for (; ops > most_ops && thinned < traces.size(); ++thinned) {
        is_thin_[thinned] = has_collectives(traces[thinned]);
        if (is_thin_[thinned]) traces[thinned] = only_collectives(traces[thinned]);
      }
    }
    require_a_trace_in_each_place();
  }

  Trace take_whole(std::size_t index) {
    return is_thin_[index] ? read_again(index) : std::move(traces[index]);
  }

  Trace take_job(const std::vector<std::size_t>& job) {
    std::vector<Trace> ranks;
    ranks.reserve(job.size());
    for (const std::size_t index : job) ranks.push_back(std::move(traces[index]));
    const Reopen reopen = [&](std::size_t rank) { return read_again(job[rank]); };
    return merge_ranks(std::move(ranks), is_thin_[job[0]] ? reopen : nullptr);
  }

  // For the trace that is made of `count` files, of which this one is the first.
  [[nodiscard]] std::string name(std::size_t index, std::size_t count, const std::string& whose) const {
    return files_phrase(files_[index].name, count) + (count == 1 ? "" : " of its " + whose);
  }

  // The folder or archive, if it was not named itself.
  [[nodiscard]] const std::string& found_in(std::size_t index) const { return files_[index].found_in; }

  std::vector<Trace> traces;
  std::vector<TraceFile> skipped;  // JSON of another kind

 private:
  [[nodiscard]] Trace read_again(std::size_t index) const {
    std::optional<Trace> trace = open_trace_file(files_[index]);
    if (!trace) refuse(files_[index].name, "the file changed while it was being read");
    return std::move(*trace);
  }

  void require_a_trace_in_each_place() const {
    std::set<std::string_view> places;
    for (const TraceFile& file : files_) places.insert(file.found_in);
    for (const TraceFile& file : skipped) {
      if (places.contains(file.found_in)) continue;
      refuse(file.found_in,
             "there is no trace in it; " + file.name + " is JSON, but not a PyTorch profiler trace");
    }
  }

  std::vector<TraceFile> files_;  // of the traces
  std::vector<bool> is_thin_;
};

std::vector<NamedTrace> merge_files(OpenedFiles& files, Merge merge, std::vector<std::string>& notes) {
  std::map<std::size_t, NamedTrace> opened;  // by the first of its files
  std::vector<bool> is_taken(files.traces.size());
  for (const std::vector<std::size_t>& job : find_jobs(files.traces)) {
    opened[std::ranges::min(job)] = {files.name(job[0], job.size(), "job"), files.take_job(job)};
    for (const std::size_t index : job) is_taken[index] = true;
  }
  std::map<std::size_t, std::vector<Trace>> hosts;
  for (std::size_t index = 0; index < is_taken.size(); ++index) {
    if (is_taken[index]) continue;
    Trace trace = files.take_whole(index);
    const auto is_simultaneous = [&](const Trace& other) { return ran_together(other, trace); };
    const auto host = std::ranges::find_if(hosts, [&](const auto& each) {
      return joins_timeline(trace, each.second) &&
             (merge == Merge::all || std::ranges::any_of(each.second, is_simultaneous));
    });
    hosts[host == hosts.end() ? index : host->first].push_back(std::move(trace));
  }
  for (auto& [index, traces] : hosts) {
    const std::size_t count = traces.size();
    const auto ran_alone = [&all = traces](const Trace& trace) {
      return std::ranges::none_of(
          all, [&](const Trace& other) { return &other != &trace && ran_together(other, trace); });
    };
    if (count > 1 && !files.found_in(index).empty() && std::ranges::any_of(traces, ran_alone)) {
      notes.push_back(fmt::format(
          "{} recordings in {} are merged, though not all ran at the same time. Name one file to see it "
          "alone, or two with gpuwait compare",
          count, files.found_in(index)));
    }
    opened[index] = {files.name(index, count, "host"), merged(std::move(traces))};
    if (count > 1) question_shared_gpus(opened[index].trace);
  }
  std::vector<NamedTrace> in_order;
  in_order.reserve(opened.size());
  for (auto& [index, each] : opened) in_order.push_back(std::move(each));
  return in_order;
}

// Until the command before us in a pipeline sends its trace, the terminal is that command's to write on.
void await_standard_input() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  if (::isatty(STDIN_FILENO) == 0) ::poll(&input, 1, -1);
}

}  // namespace

Trace open_trace(const std::filesystem::path& path) {
  return open_trace_file({.name = path, .path = path}).value();
}

std::vector<NamedTrace> open_traces(std::span<const std::string> given, Merge merge, std::size_t most_ops) {
  if (given.empty()) return {};
  if (std::ranges::any_of(given, is_standard_stream)) await_standard_input();
  std::optional<ProgressLine> progress(std::in_place,
                                       "reading " + files_phrase(input_name(given.front()), given.size()),
                                       ProgressLine::InLogs::silent);
  TemporaryFolder folder;
  TraceFiles found = trace_files_at(given, folder);
  OpenedFiles files(found.files, most_ops, *progress);
  std::vector<NamedTrace> traces = merge_files(files, merge, found.notes);
  progress.reset();
  if (!files.skipped.empty()) {
    found.notes.push_back(fmt::format("skipped {}: JSON, but not a PyTorch profiler trace",
                                      files_phrase(files.skipped.front().name, files.skipped.size())));
  }
  for (const std::string& note : found.notes) std::cerr << paragraph("gpuwait: " + note, 2);
  return traces;
}

void require_ranges(std::span<const std::string> ranges, std::span<const NamedTrace> traces) {
  if (ranges.empty()) return;
  std::set<std::string> present;
  for (const auto& [file, trace] : traces) {
    for (const Range& range : trace.ranges) present.insert(trace.names[range.name]);
  }
  for (const std::string& name : ranges) {
    const auto has_it = [&](const NamedTrace& each) { return !ranges_named(each.trace, name).empty(); };
    if (std::ranges::any_of(traces, has_it)) continue;
    constexpr std::size_t most_offered = 20;
    std::vector<std::string> offered(present.begin(), present.end());
    std::ranges::stable_partition(
        offered, [&](const std::string& other) { return other.starts_with(name.substr(0, 3)); });
    offered.resize(std::min(offered.size(), most_offered));
    throw InputError(
        fmt::format("--range {}: no range has that name; {}", name,
                    present.empty() ? "the trace has no NVTX ranges at all" : suggest(name, offered)));
  }
}

}  // namespace gpuwait
