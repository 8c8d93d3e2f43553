#include <algorithm>
#include <map>
#include <set>

#include "analysis/frameworks.hpp"
#include "analysis/jobs/detect.hpp"
#include "analysis/jobs/range_jobs.hpp"
#include "analysis/trace_index.hpp"

namespace gpuwait {
namespace {

// When each group of threads, and each process, launched its ops.
class LaunchTimes {
 public:
  explicit LaunchTimes(const Analysis& analysis) : groups_(&analysis.thread_groups()) {
    for (const Op& op : analysis.trace().ops) {
      if (!op.launch) continue;
      const ThreadKey group = groups_->group_of(thread_of(analysis.trace(), op));
      by_group_[group].push_back(op.launch->start);
      by_process_[group.process].push_back(op.launch->start);
      if (runs_on_sms(op)) with_kernels_.insert(group);
    }
    for (auto& [group, times] : by_group_) std::ranges::sort(times);
    for (auto& [process, times] : by_process_) std::ranges::sort(times);
  }

  // A thread that launches no kernel has others do it, so for its ranges the whole process counts.
  const std::vector<Time>& around(const Range& range) {
    const ThreadKey group = groups_->group_of({range.process, range.thread});
    return with_kernels_.contains(group) ? by_group_[group] : by_process_[range.process];
  }

 private:
  const ThreadGroups* groups_;
  std::map<ThreadKey, std::vector<Time>> by_group_;
  std::map<ProcessId, std::vector<Time>> by_process_;
  std::set<ThreadKey> with_kernels_;
};

// How many launches a family's ranges hold, and how many they could have held.
struct Coverage {
  std::int64_t inside = 0;
  std::int64_t since_first = 0;  // what comes before the first range is start-up
  std::int64_t all = 0;
  Nanos open{};
  bool repeats = false;
};

Coverage coverage_of(const std::vector<const Range*>& ranges, LaunchTimes& launches) {
  Coverage coverage;
  std::map<const std::vector<Time>*, Time> counted_until;
  std::set<ProcessId> processes;
  for (const Range* range : ranges) {
    const std::vector<Time>& times = launches.around(*range);
    const auto [until, is_first] = counted_until.try_emplace(&times, range->open.start);
    const auto first = std::ranges::lower_bound(times, std::max(range->open.start, until->second));
    const std::int64_t inside = std::lower_bound(first, times.end(), range->open.end) - first;
    until->second = std::max(until->second, range->open.end);
    coverage.inside += inside;
    coverage.since_first += is_first ? times.end() - first : 0;
    coverage.all += is_first ? std::ssize(times) : 0;
    coverage.open += range->open.length();
    if (inside > 0 && !processes.insert(range->process).second) coverage.repeats = true;
  }
  return coverage;
}

std::map<std::string, std::vector<const Range*>> families_of(const Trace& trace) {
  std::map<std::string, std::vector<const Range*>> families;
  std::map<NameId, std::vector<const Range*>*> by_name;
  for (const Range& range : trace.ranges) {
    const auto [family, is_new] = by_name.try_emplace(range.name);
    const std::string& name = trace.names[range.name];
    if (is_new && !is_library_range(name)) family->second = &families[family_of(name)];
    if (family->second != nullptr) family->second->push_back(&range);
  }
  return families;
}

std::string name_for(const Trace& trace, const std::string& family, const std::vector<const Range*>& ranges) {
  const auto differs = [&](const Range* range) { return range->name != ranges.front()->name; };
  const bool pooled = family == profiler_step || std::ranges::any_of(ranges, differs);
  return pooled ? family : trace.names[ranges.front()->name];
}

}  // namespace

RangeFamily detect_job_ranges(const Analysis& analysis) {
  const Trace& trace = analysis.trace();
  auto families = families_of(trace);
  if (families.empty()) return {};
  LaunchTimes launches(analysis);
  RangeFamily best;
  std::tuple<int, std::int64_t, Nanos> best_rank;
  for (auto& [name, ranges] : families) {
    keep_outermost(ranges);
    const Coverage has = coverage_of(ranges, launches);
    if (has.inside == 0) continue;
    // The outermost of repeating ranges, but the tightest of single ones.
    decltype(best_rank) rank;
    if (has.inside * 10 >= has.all * 9) rank = {1, has.all, -has.open};
    if (has.repeats && has.inside * 2 > has.since_first && has.inside * 10 >= has.all)
      rank = {2, has.inside, has.open};
    if (name == profiler_step) rank = {3, 0, {}};
    if (rank <= best_rank) continue;
    best = {name_for(trace, name, ranges), ranges};
    best_rank = rank;
  }
  return best;
}

std::vector<std::string> repeating_range_names(const Analysis& analysis) {
  auto families = families_of(analysis.trace());
  if (families.empty()) return {};
  LaunchTimes launches(analysis);
  std::vector<const Range*> outermost;
  for (auto& [name, ranges] : families) {
    keep_outermost(ranges);
    if (coverage_of(ranges, launches).repeats) std::ranges::copy(ranges, std::back_inserter(outermost));
  }
  keep_outermost(outermost);
  const Coverage together = coverage_of(outermost, launches);
  if (together.inside * 2 <= together.all) return {};

  std::ranges::sort(outermost);
  std::multimap<std::int64_t, std::string, std::greater<>> by_launches;
  for (auto& [name, ranges] : families) {
    std::erase_if(ranges, [&](const Range* range) { return !std::ranges::binary_search(outermost, range); });
    if (const Coverage own = coverage_of(ranges, launches); own.repeats)
      by_launches.emplace(own.inside, name_for(analysis.trace(), name, ranges));
  }
  std::vector<std::string> names;
  std::ranges::transform(by_launches, std::back_inserter(names),
                         [](const auto& each) { return each.second; });
  return names;
}

}  // namespace gpuwait
