#include "analysis/gate/reasons.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/frameworks.hpp"
#include "analysis/gate/job_samples.hpp"
#include "analysis/gate/renamed.hpp"
#include "analysis/path/pauses.hpp"

namespace gpuwait {
namespace {

// What stays of a place when its program is edited: the names of what is called, and of the site.
using PlaceKey = std::pair<std::string, std::string>;

PlaceKey key_of_place(const Trace& trace, const Place& place) {
  const auto name = [&](Maybe<CodeId> code, Maybe<NameId> otherwise) {
    const Maybe<NameId> id = code ? trace.code[*code].function : otherwise;
    return id ? stable_name(trace.names[*id]) : "";
  };
  return {name(place.callee, place.what), family_of(name(place.line, place.site))};
}

struct PlaceTime {
  double time = 0;
  Nanos most{};
  ReasonPart example;  // the place under this key that has the most time
};
using ReasonTimes = std::map<Reason, std::map<PlaceKey, PlaceTime>>;

using PlaceTimes = std::map<std::pair<Reason, Place>, Nanos>;

// In order, each cut to begin where the one before it ends.
std::vector<Segment> runs_of_kernels(const Trace& trace, const TimedJob& job) {
  std::vector<Segment> runs;
  for (const Op* op : job.ops) {
    if (runs_on_sms(*op) && !is_collective(trace.names[op->name]))
      runs.push_back({.when = op->ran, .op = op});
  }
  std::ranges::sort(runs, {}, &Segment::when);
  for (Time end = Time::min(); Segment & run : runs) {
    run.when = {std::max(run.when.start, end), std::max(run.when.end, end)};
    end = run.when.end;
  }
  return runs;
}

// While the path is on the host, the job's kernels may be running all the same. Between two traces that time
// counts as `compute`, or a slower host would seem to make the kernels faster.
void add_path(PlaceTimes& places, const Analysis& analysis, const TimedJob& job,
              std::span<const Segment> path, bool kernels_first) {
  const std::vector<Segment> runs =
      kernels_first ? runs_of_kernels(analysis.trace(), job) : std::vector<Segment>();
  for (const Segment& segment : path) {
    Nanos left = segment.when.length();
    const bool is_in_op =
        segment.op != nullptr && segment.op->ran.contains(segment.when.start) && !segment.thread;
    if (!is_in_op && segment.reason != Reason::contention) {
      auto run = std::ranges::partition_point(
          runs, [&](const Segment& each) { return each.when.end <= segment.when.start; });
      for (; run != runs.end() && run->when.start < segment.when.end; ++run) {
        const Nanos both =
            std::min(run->when.end, segment.when.end) - std::max(run->when.start, segment.when.start);
        places[{Reason::compute, {run->op->name}}] += both;
        left -= both;
      }
    }
    if (left <= Nanos{}) continue;
    Place place = place_of(analysis, job.thread, segment);
    place.innermost.reset();
    places[{segment.reason, place}] += left;
  }
}

// A program can have a name for each of its kernels. Of very many places, the small ones are kept as no
// place.
void pool_small_places(PlaceTimes& places) {
  constexpr std::int64_t most_places = 2000;
  Nanos all{};
  for (const auto& [where, time] : places) all += time;
  if (std::ssize(places) <= most_places) return;
  std::erase_if(places, [&](const auto& each) {
    if (each.first.second == Place{} || each.second > all / most_places) return false;
    places[{each.first.first, {}}] += each.second;
    return true;
  });
}

struct MeanJob {
  ReasonTimes times;
  double syncs = 0;  // that leave the GPU idle
};

std::size_t syncs_on(std::span<const Segment> path) {
  std::set<Maybe<NodeId>> calls;
  for (const Segment& segment : path) {
    if (segment.reason == Reason::sync) calls.insert(segment.call);
  }
  return calls.size();
}

// The idle time after a sync is the host's own work. If it grows while the syncs stay as many, that work has
// grown.
void move_work_after_syncs(MeanJob& then, MeanJob& now) {
  if (then.syncs < 0.5 || now.syncs > 1.2 * then.syncs) return;
  double old_time = 0;
  double new_time = 0;
  for (const auto& [key, here] : then.times[Reason::sync]) old_time += here.time;
  for (const auto& [key, here] : now.times[Reason::sync]) new_time += here.time;
  if (new_time <= old_time) return;
  for (auto& [key, here] : now.times[Reason::sync]) {
    const double grown = here.time * (1 - (old_time / new_time));
    here.time -= grown;
    PlaceTime& work = now.times[Reason::host_code][{}];
    work.time += grown;
    work.example = {.analysis = here.example.analysis, .set = here.example.set};
  }
}

MeanJob mean_job(const Criterion& criterion, RunSet run_set, Band band) {
  const auto& measure = std::get<MetricMeasure>(criterion.measure);
  ReasonTimes times;
  double jobs = 0;
  double syncs = 0;
  for (const Observation& run : run_set) {
    PlaceTimes places;
    for_each_path(run, criterion, [&](const TimedJob& job, std::span<const Segment> path) {
      const Nanos sample = part_of_job(run.analysis(), measure, job, path);
      if (sample < band.first || sample > band.second) return;
      ++jobs;
      syncs += static_cast<double>(syncs_on(path));
      add_path(places, run.analysis(), job, path, !criterion.is_budget());
    });
    pool_small_places(places);
    for (const auto& [where, time] : places) {
      PlaceTime& here = times[where.first][key_of_place(run.trace(), where.second)];
      here.time += static_cast<double>(time.count());
      if (time < here.most) continue;
      here.most = time;
      here.example = {.place = where.second, .analysis = &run.analysis(), .set = job_set_of(run, criterion)};
    }
  }
  for (auto& [reason, places] : times) {
    for (auto& [key, here] : places) here.time /= jobs;
  }
  return {std::move(times), syncs / std::max(jobs, 1.0)};
}

}  // namespace

std::vector<ReasonPart> blame_reasons(const Criterion& criterion, RunSet checked, Band now, RunSet baseline,
                                      Band then) {
  MeanJob old_job = mean_job(criterion, baseline, then);
  MeanJob new_job = mean_job(criterion, checked, now);
  move_work_after_syncs(old_job, new_job);
  ReasonTimes& before = old_job.times;
  ReasonTimes& after = new_job.times;
  for (const auto& [reason, places] : before) after[reason];

  std::vector<ReasonPart> parts;
  for (auto& [reason, places] : after) {
    double old_time = 0;
    double new_time = 0;
    for (const auto& [key, here] : before[reason]) old_time += here.time;
    for (const auto& [key, here] : places) new_time += here.time;
    auto& larger = new_time >= old_time ? places : before[reason];
    auto& smaller = new_time >= old_time ? before[reason] : places;
    if (std::max(old_time, new_time) == 0) continue;
    const auto moved = [&](const auto& each) { return each.second.time - smaller[each.first].time; };
    ReasonPart& part = parts.emplace_back(std::ranges::max_element(larger, {}, moved)->second.example);
    std::tie(part.reason, part.before, part.after) = std::tuple(reason, old_time, new_time);
  }
  std::ranges::stable_sort(parts, std::greater{}, &ReasonPart::growth);
  return parts;
}

std::optional<ReasonPart> largest_pause_in(const Criterion& criterion, RunSet run_set) {
  const Analysis& analysis = run_set.front().analysis();
  const JobSet* set = job_set_of(run_set.front(), criterion);
  const std::optional<Pause> pause = set == nullptr ? std::nullopt : largest_pause(analysis, *set);
  if (!pause) return std::nullopt;
  return ReasonPart{.reason = pause->reason, .place = pause->place, .analysis = &analysis, .set = set};
}

}  // namespace gpuwait
