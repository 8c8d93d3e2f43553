#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <set>

#include "analysis/jobs/range_jobs.hpp"
#include "collectors/import/open_trace.hpp"
#include "collectors/import/rank_files.hpp"
#include "collectors/import/shared_gpus.hpp"
#include "collectors/join/merge.hpp"
#include "collectors/record/spool_folder.hpp"
#include "text/error.hpp"
#include "text/spelling.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

using namespace importing;

// Each reader holds a whole file in memory.
constexpr unsigned most_readers = 4;

Trace open_path(const std::string& path) {
  return is_spool_folder(path) ? read_spool_folder(path).merge_all() : open_trace(path);
}

// A folder stands for the traces in it, by their names.
std::vector<std::string> files_at(std::span<const std::string> paths) {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::set<std::string> inside;
    std::error_code no_folder;
    for (const fs::path& file :
         is_spool_folder(path) ? fs::directory_iterator() : fs::directory_iterator(path, no_folder)) {
      const fs::path kind = (file.extension() == ".gz" ? file.stem() : file).extension();
      if ((kind == ".gpuwait" || kind == ".json" || kind == ".sqlite") &&
          !file.filename().native().starts_with('.'))
        inside.insert(file);
    }
    if (inside.empty()) inside.insert(path);
    files.insert(files.end(), inside.begin(), inside.end());
  }
  return files;
}

// The traces of some paths. Once they have too many ops, those with collectives keep nothing else.
class OpenedFiles {
 public:
  OpenedFiles(std::span<const std::string> paths, std::size_t most_ops) : paths_(paths) {
    if (paths.size() <= files_read_whole) most_ops = SIZE_MAX;
    const unsigned readers = std::clamp(std::thread::hardware_concurrency(), 1U, most_readers);
    std::deque<std::future<Trace>> reading;
    std::size_t ops = 0;
    std::size_t thinned = 0;
    for (auto next = paths.begin(); traces.size() < paths.size();) {
      for (; next != paths.end() && reading.size() < readers; ++next)
        reading.push_back(
            std::async(paths.size() == 1 ? std::launch::deferred : std::launch::async, open_path, *next));
      ops += traces.emplace_back(reading.front().get()).ops.size();
      reading.pop_front();
      is_thin_.push_back(false);
      for (; ops > most_ops && thinned < traces.size(); ++thinned) {
        is_thin_[thinned] = has_collectives(traces[thinned]);
        if (is_thin_[thinned]) traces[thinned] = only_collectives(traces[thinned]);
      }
    }
  }

  Trace take_whole(std::size_t index) {
    return is_thin_[index] ? open_path(paths_[index]) : std::move(traces[index]);
  }

  Trace take_job(const std::vector<std::size_t>& job) {
    std::vector<Trace> ranks;
    ranks.reserve(job.size());
    for (const std::size_t index : job) ranks.push_back(std::move(traces[index]));
    const Reopen reopen = [&](std::size_t rank) { return open_path(paths_[job[rank]]); };
    return merge_ranks(std::move(ranks), is_thin_[job[0]] ? reopen : nullptr);
  }

  std::vector<Trace> traces;

 private:
  std::span<const std::string> paths_;
  std::vector<bool> is_thin_;
};

std::string and_others(const std::string& path, std::size_t files, std::string_view whose) {
  const auto others = static_cast<std::int64_t>(files) - 1;
  return others == 0 ? path
                     : fmt::format("{} and {} other file{} of its {}", path, format_count(others),
                                   others == 1 ? "" : "s", whose);
}

}  // namespace

std::vector<NamedTrace> open_traces(std::span<const std::string> given, Merge merge, std::size_t most_ops) {
  const std::vector<std::string> paths = files_at(given);
  OpenedFiles files(paths, most_ops);
  std::map<std::size_t, NamedTrace> opened;  // by the first of its paths
  std::vector<bool> is_taken(paths.size());
  for (const std::vector<std::size_t>& job : find_jobs(files.traces)) {
    opened[std::ranges::min(job)] = {and_others(paths[job[0]], job.size(), "job"), files.take_job(job)};
    for (const std::size_t index : job) is_taken[index] = true;
  }
  std::map<std::size_t, std::vector<Trace>> hosts;
  for (std::size_t index = 0; index < paths.size(); ++index) {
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
    opened[index] = {and_others(paths[index], count, "host"), merged(std::move(traces))};
    if (count > 1) question_shared_gpus(opened[index].trace);
  }
  std::vector<NamedTrace> in_order;
  in_order.reserve(opened.size());
  for (auto& [index, each] : opened) in_order.push_back(std::move(each));
  return in_order;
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
