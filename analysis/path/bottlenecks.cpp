#include "analysis/path/bottlenecks.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/path/job_graph.hpp"

namespace gpuwait {
namespace {

// A gain of less than one part in this many is not shown.
constexpr int least_gain_part = 50;
// Each costs a replay of the job.
constexpr std::size_t most_places_replayed = 8;

using BottleneckKey = std::pair<Reason, Place>;

bool is_split_by_place(Reason reason) { return reason == Reason::host_code || reason == Reason::blocked; }

BottleneckKey bottleneck_key(const Trace& trace, Reason reason, Place place) {
  if (!is_split_by_place(reason)) return {reason, {}};
  place.innermost.reset();
  if (!place.line) return {reason, place};
  // Samples find a slow function at any of its lines.
  const CodeLine& code = trace.code[*place.line];
  return {reason, reason == Reason::blocked ? Place{.line = place.line} : Place{code.function, code.file}};
}

// Of its keys, the one with the most time. There must be one.
template <class Key>
Key largest_of(const std::map<Key, Nanos>& times) {
  return std::ranges::max_element(times, {}, [](const auto& each) { return each.second; })->first;
}

// What is known of one bottleneck after some jobs.
struct Pool {
  struct Stretches {
    Nanos time{};
    Segment longest;
  };
  struct AtPlace {
    Nanos time{};
    // Contention is split by the name of the op that waits, so that one rare long wait does not speak for it.
    std::map<std::optional<NameId>, Stretches> by_op;

    [[nodiscard]] const Segment& longest() const {
      return std::ranges::max_element(by_op, {}, [](const auto& each) { return each.second.time; })
          ->second.longest;
    }
  };

  Nanos time{};
  Nanos moved_out{};  // the part of that which another bottleneck has
  std::int64_t stretches = 0;
  std::map<Place, AtPlace> places;
  std::map<std::optional<Cause>, Nanos> causes;
  std::map<CodeId, Nanos> running;
  std::map<std::size_t, Nanos> gains;  // by the job's number among those that count

  void add(const Segment& segment, Place place) {
    const Nanos length = segment.when.length();
    time += length;
    ++stretches;
    // Of contention, only what could go away says whom to blame.
    if (segment.reason == Reason::contention && segment.stays) return;
    if (segment.reason == Reason::contention || segment.cause == Cause::host_function)
      causes[segment.cause] += length;
    if (const Maybe<CodeId> innermost = std::exchange(place.innermost, {})) running[*innermost] += length;
    AtPlace& here = places[place];
    here.time += length;
    const bool is_split = segment.reason == Reason::contention && segment.op != nullptr;
    Stretches& alike = here.by_op[is_split ? std::optional(segment.op->name) : std::nullopt];
    alike.time += length;
    if (length > alike.longest.when.length()) alike.longest = segment;
  }

  [[nodiscard]] Nanos mean_gain(const std::vector<bool>& chosen) const {
    Nanos sum{};
    for (const auto& [job, gain] : gains) sum += chosen[job] ? gain : Nanos{};
    return places.empty() ? Nanos{} : std::max(sum, Nanos{}) / std::ranges::count(chosen, true);
  }

  void move_out(std::size_t job, Nanos length) {
    moved_out += length;
    if (const auto gain = gains.find(job); gain != gains.end())
      gain->second -= std::min(length, std::max(gain->second, Nanos{}));
  }

  // The line with the most time, if samples cover enough of it to tell.
  [[nodiscard]] Maybe<CodeId> busiest_line() const {
    std::map<CodeId, Nanos> lines;
    Nanos sampled{};
    for (const auto& [place, here] : places) {
      if (!place.line) continue;
      lines[*place.line] += here.time;
      sampled += here.time;
    }
    return sampled > time / 4 ? largest_of(lines) : Maybe<CodeId>();
  }

  [[nodiscard]] std::vector<std::pair<Place, double>> busiest_lines() const {
    std::map<CodeId, std::map<Place, Nanos>> lines;
    for (const auto& [place, here] : places) {
      if (place.line) lines[*place.line][place] = here.time;
    }
    std::vector<std::pair<Place, double>> found;
    for (const auto& [line, there] : lines) {
      double& share = found.emplace_back(largest_of(there), 0).second;
      for (const auto& [place, length] : there) share += std::chrono::duration<double>(length) / time;
    }
    std::ranges::stable_sort(found, std::greater{}, &std::pair<Place, double>::second);
    return found;
  }

  [[nodiscard]] std::vector<std::pair<CodeId, double>> busiest_functions(const Trace& trace) const {
    std::map<std::pair<NameId, NameId>, std::pair<CodeId, double>> by_function;
    Nanos sampled{};
    for (const auto& [code, length] : running) sampled += length;
    for (const auto& [code, length] : running) {
      by_function.try_emplace({trace.code[code].file, trace.code[code].function}, code, 0)
          .first->second.second += std::chrono::duration<double>(length) / sampled;
    }
    std::vector<std::pair<CodeId, double>> found;
    for (const auto& [function, share] : by_function) {
      if (share.second >= 0.03 && sampled > time / 4) found.push_back(share);
    }
    std::ranges::stable_sort(found, std::greater{}, &std::pair<CodeId, double>::second);
    return found;
  }
};

// A faster host would also run further ahead, and so hide other waits behind the GPU's work. That is left to
// their own reasons: launches gain only the time in which they left the GPU without work.
Nanos idle_while_launching(const TimedJob& job, std::span<const Segment> path) {
  std::vector<Interval> running;
  running.reserve(job.ops.size());
  for (const Op* op : job.ops) running.push_back(op->ran);
  const TimeSet busy(std::move(running));
  Nanos idle{};
  for (const Segment& segment : path) {
    if (segment.reason == Reason::launch_bound || segment.goes_with_launch)
      idle += segment.when.length() - busy.length_in(segment.when);
  }
  return idle;
}

class PathPools {
 public:
  explicit PathPools(const Analysis& analysis) : analysis_(analysis) {
    if (!analysis.collectives().all().empty()) late_ranks_.emplace(analysis);
  }

  void add(const TimedJob& job, const JobGraph& graph) {
    std::map<BottleneckKey, Nanos> on_path;
    const std::vector<Segment> path = path_of(job, graph);
    if (late_ranks_) late_ranks_->start_job(job);
    computes_.emplace_back();
    for (const Segment& segment : path) {
      const Place place = place_of(analysis_, job.thread, segment);
      if (late_ranks_) late_ranks_->add(segment, place);
      if (segment.reason == Reason::compute) {
        computes_.back() += segment.when.length();
        continue;
      }
      const BottleneckKey key = bottleneck_key(analysis_.trace(), segment.reason, place);
      pools_[key].add(segment, place);
      on_path[key] += segment.when.length();
    }
    keep_largest_places(on_path);
    // Without a bottleneck, the host can begin a job sooner or later than it did, counted from the last one's
    // end.
    std::map<BottleneckKey, Nanos> head_starts = std::exchange(head_starts_[job.thread], {});
    if (!job.follows) head_starts.clear();
    for (const auto& [key, head_start] : head_starts) on_path.try_emplace(key);
    for (const auto& [key, time] : on_path) {
      Nanos gain = gain_of(job, graph, key, head_starts[key]);
      if (key.first == Reason::launch_bound) gain = std::min(gain, idle_while_launching(job, path));
      pools_[key].gains[job_times_.size()] = gain;
      if (late_ranks_ && key.first == Reason::straggler) late_ranks_->add_gain(gain);
    }
    job_times_.push_back(job.job_time());
    if (late_ranks_) job_ids_.push_back(job.id);
  }

  void finish(PathProfile& profile) {
    if (late_ranks_) stragglers_ = late_ranks_->finish();
    if (stragglers_) {
      for (const LateRanks::Share& share : stragglers_->shares) {
        add_to_straggler(share);
        if (share.time > Nanos{}) profile.lateness[job_ids_[share.job]] = share.time;
      }
    }
    profile.compute = std::reduce(computes_.begin(), computes_.end()) / profile.jobs;
    const std::vector<bool> all(job_times_.size(), true);
    if (analysis_.trace().processes[profile.set->jobs.front().thread.process].launch_overhead)
      profile.untraced = profile.job_time;
    for (const auto& [key, pool] : pools_) {
      const Bottleneck each = bottleneck_of(key.first, pool, all);
      if (key.first == Reason::profiler && profile.untraced) *profile.untraced -= each.gain;
      if (each.gain > Nanos{} && each.gain >= profile.job_time / least_gain_part)
        profile.bottlenecks.push_back(each);
    }
    std::ranges::stable_sort(profile.bottlenecks, std::greater{}, &Bottleneck::gain);

    std::vector<Nanos> sorted = job_times_;
    std::ranges::sort(sorted);
    const std::size_t last = sorted.size() - 1;
    const Nanos median = sorted[last / 2];
    const std::vector<bool> typical = jobs_between(sorted[last / 4], sorted[last * 3 / 4]);
    profile.typical = group_of(typical, {});
    profile.slowest = group_of(
        jobs_between(std::max({sorted[last - last / 20], median + median / 2 + Nanos(1), sorted[last] / 10}),
                     sorted[last]),
        typical);
  }

 private:
  // What made a rank late is a part of that trouble, and no second one.
  void add_to_straggler(const LateRanks::Share& share) {
    for (const auto& [where, time] : share.taken) {
      const auto pool = pools_.find(bottleneck_key(analysis_.trace(), where.first, where.second));
      if (pool != pools_.end()) pool->second.move_out(share.job, time);
    }
    Pool& straggler = pools_[{Reason::straggler, {}}];
    straggler.time += share.time;
    straggler.gains[share.job] += share.time;
  }

  static void keep_largest_places(std::map<BottleneckKey, Nanos>& on_path) {
    std::vector<Nanos> times;
    for (const auto& [key, time] : on_path) {
      if (is_split_by_place(key.first)) times.push_back(time);
    }
    if (times.size() <= most_places_replayed) return;
    std::ranges::sort(times);
    const Nanos least = times[times.size() - most_places_replayed];
    std::size_t kept = 0;
    std::erase_if(on_path, [&](const auto& each) {
      return is_split_by_place(each.first.first) &&
             (each.second < least || ++kept > 2 * most_places_replayed);
    });
  }

  Nanos gain_of(const TimedJob& job, const JobGraph& graph, const BottleneckKey& key, Nanos head_start) {
    const auto is_gone = [&](const Segment& segment) {
      if (segment.reason != key.first) return segment.goes_with_launch && key.first == Reason::launch_bound;
      return !is_split_by_place(key.first) ||
             bottleneck_key(analysis_.trace(), key.first, place_of(analysis_, job.thread, segment)) == key;
    };
    if (key.first == Reason::sync) head_start += graph.waited_before();
    const JobGraph::Advance advance = graph.replay(key.first, is_gone, head_start);
    // A host that never waits would in the end be so far ahead that it hid any stall, whatever its cause.
    const Nanos furthest = key.first == Reason::sync ? job.job_time() : Nanos::max();
    if (advance.close != advance.end && head_starts_[job.thread].size() < 3 * most_places_replayed)
      head_starts_[job.thread][key] = std::min(advance.close - advance.end, furthest);
    const Time start = job.follows ? std::max(*job.follows, job.release - head_start) : job.release;
    Nanos gain = advance.end - (job.time.start - start);
    if (key.first == Reason::input) gain += job.job_time() - job.time.length();
    return std::min(gain, job.job_time());
  }

  // A job's replay does not know that it would only wait longer for the late rank.
  void fit_to_ranks(Bottleneck& bottleneck, const Pool& pool, bool is_of_all_jobs) const {
    const LateRanks::Finding& found = stragglers_.value();
    Nanos most = found.setting_pace.empty() ? Nanos::max() : pool.mean_gain(found.setting_pace);
    if (bottleneck.reason == Reason::straggler) {
      bottleneck.straggling = found.straggling;
      bottleneck.place = found.straggling.excess.value_or(Excess{}).place;
      most = found.most_gain.value_or(Nanos::max());
    }
    if (is_of_all_jobs) bottleneck.gain = std::min(bottleneck.gain, most);
  }

  [[nodiscard]] Bottleneck bottleneck_of(Reason reason, const Pool& pool,
                                         const std::vector<bool>& chosen) const {
    Bottleneck found{.reason = reason,
                     .time = (pool.time - pool.moved_out) / std::ssize(job_times_),
                     .stretches = pool.stretches};
    found.gain = pool.mean_gain(chosen);
    for (const auto& [job, gain] : pool.gains) found.jobs += gain > found.gain / 2 ? 1 : 0;
    Nanos most{};
    const Maybe<CodeId> line = pool.busiest_line();
    if (reason == Reason::launch_bound) found.functions = pool.busiest_functions(analysis_.trace());
    if (reason == Reason::host_code) found.lines = pool.busiest_lines();
    for (const auto& [place, here] : pool.places) {
      if (here.time > most && (!line || place.line == line))
        std::tie(most, found.place, found.longest) = std::tie(here.time, place, here.longest());
    }
    for (const auto& [place, here] : pool.places) {
      if (place != found.place && place.process && here.time >= most / 3)
        found.other_blockers.push_back(here.longest().blocker);
    }
    if (!pool.causes.empty()) found.cause = largest_of(pool.causes);
    if (stragglers_) fit_to_ranks(found, pool, std::ranges::count(chosen, false) == 0);
    return found;
  }

  [[nodiscard]] std::vector<bool> jobs_between(Nanos shortest, Nanos longest) const {
    std::vector<bool> chosen;
    chosen.reserve(job_times_.size());
    for (const Nanos time : job_times_) chosen.push_back(shortest <= time && time <= longest);
    return chosen;
  }

  // Its bottleneck is the one whose gain most exceeds that in the `usual` jobs, if those are given.
  [[nodiscard]] JobGroup group_of(const std::vector<bool>& chosen, const std::vector<bool>& usual) const {
    JobGroup group{.jobs = std::ranges::count(chosen, true)};
    if (group.jobs == 0) return group;
    for (std::size_t job = 0; job < chosen.size(); ++job) {
      if (!chosen[job]) continue;
      group.job_time += job_times_[job];
      group.compute += computes_[job];
    }
    group.job_time /= group.jobs;
    group.compute /= group.jobs;
    Nanos most = group.job_time / least_gain_part;
    for (const auto& [key, pool] : pools_) {
      const Bottleneck each = bottleneck_of(key.first, pool, chosen);
      const Nanos excess = each.gain - (usual.empty() ? Nanos{} : pool.mean_gain(usual));
      if (excess > most) std::tie(most, group.bottleneck) = std::tie(excess, each);
    }
    return group;
  }

  const Analysis& analysis_;
  std::map<BottleneckKey, Pool> pools_;
  std::map<ThreadKey, std::map<BottleneckKey, Nanos>> head_starts_;
  std::vector<Nanos> job_times_;
  std::vector<Nanos> computes_;
  std::vector<JobId> job_ids_;  // only where there are ranks
  std::optional<LateRanks> late_ranks_;
  std::optional<LateRanks::Finding> stragglers_;
};

}  // namespace

PathProfile profile_paths(const Analysis& analysis, const JobSet& set) {
  PathProfile profile{.set = &set};
  PathPools pools(analysis);
  for_each_job_graph(analysis, set, [&](const TimedJob& job, const JobGraph& graph) {
    if (!job.counts()) return;
    pools.add(job, graph);
    ++profile.jobs;
    profile.ops += std::ssize(job.ops);
    profile.job_time += job.job_time();
  });
  if (profile.jobs == 0) return profile;
  profile.job_time /= profile.jobs;
  pools.finish(profile);
  if (!set.trial) profile.between = largest_pause(analysis, set);
  return profile;
}

}  // namespace gpuwait
