#include "collectors/import/rank_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/ranks/clocks.hpp"
#include "analysis/ranks/collectives.hpp"
#include "collectors/join/merge.hpp"
#include "trace/interner.hpp"
#include "trace/invariants.hpp"
#include "trace/total_time.hpp"

namespace gpuwait::importing {
namespace {

bool is_collective_kernel(const Trace& trace, const Op& op) {
  return op.kind == OpKind::kernel && is_collective(trace.names[op.name]);
}

struct RankFile {
  std::size_t index = 0;
  std::set<std::uint32_t> ranks;  // empty if it states none
  std::optional<std::uint32_t> world_size;
  std::optional<Origin> origin;
  Interval extent{Time::max(), Time::min()};  // of its ops, on the origin's clock
};

RankFile describe(const Trace& trace, std::size_t index) {
  RankFile file{.index = index, .origin = trace.provenance.origin};
  for (const Process& process : trace.processes) {
    if (!process.rank) continue;
    file.ranks.insert(process.rank->number);
    file.world_size = process.rank->world_size;
  }
  const Retiming to_origin{std::clamp(file.origin.value_or(Origin{}).zero, -time_limit, time_limit)};
  for (const Op& op : trace.ops)
    file.extent = {std::min(file.extent.start, to_origin(op.ran.start)),
                   std::max(file.extent.end, to_origin(op.ran.end))};
  return file;
}

// The time between two files. It is the greatest there is if their clocks differ.
Nanos time_between(const RankFile& a, const RankFile& b) {
  if (!a.origin || !b.origin || a.origin->clock != b.origin->clock) return Nanos::max();
  return std::max({a.extent.start - b.extent.end, b.extent.start - a.extent.end, Nanos{}});
}

// Files that state no rank must show by their times that they are no two runs.
bool can_join(const RankFile& file, const std::vector<RankFile>& job, std::span<const Trace> traces) {
  if (file.ranks.empty() != job[0].ranks.empty() || file.world_size != job[0].world_size) return false;
  if (file.ranks.empty() && time_between(file, job[0]) > std::chrono::seconds(2)) return false;
  return std::ranges::none_of(job, [&](const RankFile& other) {
    if (file.ranks.empty()) return hold_the_same_work(traces[other.index], traces[file.index]);
    return std::ranges::any_of(file.ranks, [&](std::uint32_t rank) { return other.ranks.contains(rank); });
  });
}

void add_origins(Trace& trace, const MatchedClock& clock) {
  for (Process& process : trace.processes) {
    process.origin = {.host = trace.provenance.host.value_or(""),
                      .clock_error = clock.error,
                      .has_own_clock = !clock.is_known};
    // Containers number their processes alike. A recording's names have their ranks already.
    if (process.rank && !trace.provenance.collector.starts_with("record"))
      process.name += fmt::format(" (rank {})", process.rank->number);
  }
  for (const Op& op : trace.ops) {
    const Stream& stream = trace.streams[op.stream];
    if (is_collective_kernel(trace, op))
      trace.processes[stream.process].origin.value().gpu = trace.devices[stream.device].ordinal;
  }
}

// NCCL gives each rank a GPU of its own.
Trace merge_chosen(std::span<const Trace> traces, std::span<const MatchedClock> clocks,
                   const std::vector<bool>& chosen, const Provenance& provenance) {
  Trace whole{.provenance = provenance};
  std::size_t ops = 0;
  for (std::size_t i = 0; i < traces.size(); ++i) ops += chosen[i] ? traces[i].ops.size() : 0;
  whole.ops.reserve(ops);
  for (std::size_t i = 0; i < traces.size(); ++i) {
    if (chosen[i]) append(whole, traces[i], clocks[i].retiming, Gpus::apart);
  }
  return whole;
}

// Those whose ranks caused most waiting, and others from all over the job.
std::vector<bool> files_to_read_whole(std::span<const Trace> traces, std::span<const MatchedClock> clocks) {
  const Trace all = merge_chosen(traces, clocks, std::vector<bool>(traces.size(), true), {});
  std::vector<std::size_t> file_of;  // by process
  for (std::size_t i = 0; i < traces.size(); ++i)
    file_of.resize(file_of.size() + traces[i].processes.size(), i);
  const Collectives collectives(all);
  std::vector<Nanos> caused(traces.size());
  for (const Collective& each : collectives.all())
    caused[file_of.at(index_of(
        all.processes.id_of(*collectives.participants().all[each.culprit].process)))] += each.lateness;
  std::vector<std::size_t> order(traces.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return caused[i]; });
  std::vector<bool> chosen(traces.size());
  constexpr std::size_t half = files_read_whole / 2;
  for (std::size_t i = 0; i < std::min(half, order.size()); ++i)
    chosen[order[i]] = chosen[order[order.size() - 1 - (i * order.size() / files_read_whole)]] = true;
  return chosen;
}

}  // namespace

bool has_collectives(const Trace& trace) {
  return trace.points.empty() && std::ranges::any_of(trace.names, is_collective) &&
         std::ranges::any_of(trace.ops, [&](const Op& op) { return is_collective_kernel(trace, op); });
}

Trace only_collectives(const Trace& trace) {
  Trace thin{.provenance = trace.provenance,
             .counters = trace.counters,
             .devices = trace.devices,
             .processes = trace.processes,
             .streams = trace.streams};
  Interner<NameId, std::string> names(thin.names);
  thin.ops.reserve(
      std::ranges::count_if(trace.ops, [&](const Op& op) { return is_collective_kernel(trace, op); }));
  for (const Op& op : trace.ops) {
    if (!is_collective_kernel(trace, op)) continue;
    const OpId id = thin.ops.add(
        {.name = names(trace.names[op.name]), .stream = op.stream, .ran = op.ran, .in_graph = op.in_graph});
    for (Message message : std::ranges::equal_range(trace.messages, trace.ops.id_of(op), {}, &Message::op)) {
      std::tie(message.op, message.group) = std::pair(id, names(trace.names[message.group]));
      thin.messages.push_back(message);
    }
  }
  return thin;
}

std::vector<std::vector<std::size_t>> find_jobs(std::span<const Trace> traces) {
  std::vector<std::vector<RankFile>> jobs;
  for (std::size_t index = 0; index < traces.size(); ++index) {
    if (!has_collectives(traces[index])) continue;
    const RankFile file = describe(traces[index], index);
    std::vector<RankFile>* nearest = nullptr;
    for (std::vector<RankFile>& job : jobs) {
      if (can_join(file, job, traces) &&
          (nearest == nullptr || time_between(file, job[0]) < time_between(file, nearest->front())))
        nearest = &job;
    }
    (nearest == nullptr ? jobs.emplace_back() : *nearest).push_back(file);
  }
  std::vector<std::vector<std::size_t>> found;
  for (std::vector<RankFile>& job : jobs) {
    if (job.size() < 2) continue;
    std::ranges::stable_sort(job, {}, &RankFile::ranks);
    found.emplace_back();
    for (const RankFile& file : job) found.back().push_back(file.index);
  }
  return found;
}

Trace merge_ranks(std::vector<Trace> traces, const Reopen& reopen) {
  std::vector<MatchedClock> clocks = match_clocks(traces);
  // The result counts from the earliest of their zeros.
  const Nanos earliest = std::ranges::min(clocks, {}, [](const MatchedClock& each) {
                           return each.retiming.shift;
                         }).retiming.shift;
  Provenance provenance = traces[0].provenance;
  if (provenance.origin) provenance.origin->zero += earliest;
  for (std::size_t i = 0; i < traces.size(); ++i) {
    clocks[i].retiming.shift -= earliest;
    add_origins(traces[i], clocks[i]);
  }
  std::vector<bool> chosen =
      reopen ? files_to_read_whole(traces, clocks) : std::vector<bool>(traces.size(), true);
  for (std::size_t i = 0; reopen && i < traces.size(); ++i) {
    if (chosen[i]) add_origins(traces[i] = reopen(i), clocks[i]);
  }
  Trace whole = merge_chosen(traces, clocks, chosen, provenance);
  chosen.flip();
  if (std::ranges::count(chosen, true) > 0) {
    whole.other_ranks = std::make_shared<const Trace>(merge_chosen(traces, clocks, chosen, provenance));
    if (!whole.provenance.partial) whole.provenance.partial = whole.other_ranks->provenance.partial;
  }
  check_total_time(whole);
  return whole;
}

}  // namespace gpuwait::importing
