#include <map>
#include <tuple>

#include "trace/store/block_blob.hpp"
#include "trace/store/row_reader.hpp"
#include "trace/store/row_writer.hpp"
#include "trace/store/tables.hpp"

namespace gpuwait::file {
namespace {

enum class SiteId : std::uint32_t {};

// What repeated launches have in common, stored once.
struct Site {
  Op shared;  // only its site_columns are used
  std::int64_t last_job = 0;
};

auto site_columns(const Op& op) {
  return std::tie(op.kind, op.name, op.stream, op.task, op.step, op.shape, op.thread, op.channel, op.bytes,
                  op.call, op.pageable, op.in_graph, op.direction, op.priority, op.is_migration,
                  op.has_edges);
}

// An op's times as differences, which SQLite stores in two or three bytes where a time takes six.
struct PackedTimes {
  std::optional<Nanos> launch_delta;
  std::optional<Nanos> call;
  Nanos start_delta{};
  Nanos duration{};
  std::optional<Nanos> off;
  std::optional<Nanos> probe_start_delta;
  std::optional<Nanos> probe_end_delta;
  std::optional<Nanos> last_placed_delta;
};

Time base_of(const Op& op, const Trace& trace) { return op.job ? trace.jobs[*op.job].release : Time{}; }

PackedTimes pack_times(const Op& op, Time base) {
  PackedTimes times;
  if (op.launch) {
    times.launch_delta = op.launch->start - base;
    times.call = op.launch->length();
    base = op.launch->start;
  }
  times.start_delta = op.ran.start - base;
  times.duration = op.ran.length();
  if (op.executing) times.off = times.duration - *op.executing;
  if (op.probe) {
    times.probe_start_delta = op.probe->ran.start - op.ran.start;
    times.probe_end_delta = op.probe->ran.end - op.ran.end;
    times.last_placed_delta = op.probe->last_placed - op.probe->ran.start;
  }
  return times;
}

void unpack_times(const PackedTimes& times, Time base, Op& op) {
  if (times.launch_delta && times.call) {
    base = after(base, *times.launch_delta);
    op.launch = Interval{base, after(base, *times.call)};
  } else if (times.launch_delta || times.call) {
    throw Defect("an op has only a part of its launch call");
  }
  op.ran.start = after(base, times.start_delta);
  op.ran.end = after(op.ran.start, times.duration);
  if (times.off) op.executing = op.ran.end - after(op.ran.start, *times.off);
  if (times.probe_start_delta && times.probe_end_delta && times.last_placed_delta) {
    const Time start = after(op.ran.start, *times.probe_start_delta);
    op.probe =
        Probe{{start, after(op.ran.end, *times.probe_end_delta)}, after(start, *times.last_placed_delta)};
  } else if (times.probe_start_delta || times.probe_end_delta || times.last_placed_delta) {
    throw Defect("an op has only a part of its probe");
  }
}

void write_packed_ops(OpenFile& file, const Trace& trace) {
  RowWriter site_rows(file, "sites");
  RowWriter op_rows(file, "packed_ops");
  std::map<decltype(site_columns(std::declval<const Op&>())), std::size_t>
      site_ids;  // keys point into `trace`
  std::vector<std::int64_t> last_jobs;
  for (const Op& op : trace.ops) {
    const auto [found, is_new] = site_ids.try_emplace(site_columns(op), site_ids.size());
    const std::size_t site = found->second;
    if (is_new) {
      std::apply([&](const auto&... columns) { site_rows.add(site, columns...); }, found->first);
      last_jobs.push_back(0);
    }
    std::optional<std::int64_t> job_delta;
    if (op.job) {
      const auto job = static_cast<std::int64_t>(*op.job);
      job_delta = job - std::exchange(last_jobs[site], job);
    }
    const PackedTimes times = pack_times(op, base_of(op, trace));
    op_rows.add(site, job_delta, times.launch_delta, times.call, times.start_delta, times.duration, times.off,
                times.probe_start_delta, times.probe_end_delta, times.last_placed_delta, op.correlation);
  }
}

void read_packed_ops(OpenFile& file, Trace& trace) {
  Table<SiteId, Site> sites;
  for (RowReader row(file, "sites"); row.next();) {
    Op& op = row.added_to(sites).shared;
    row.read(op.kind, op.name, op.stream, op.task, op.step, op.shape, op.thread, op.channel, op.bytes,
             op.call, op.pageable, op.in_graph, Added{op.direction}, Added{op.priority},
             Added{op.is_migration}, Added{op.has_edges});
  }

  const auto jobs = static_cast<std::int64_t>(trace.jobs.size());
  RowReader row(file, "packed_ops");
  // Growing would hold two copies of the largest table at once.
  trace.ops.reserve(row.rows_to_expect());
  while (row.next()) {
    row.expect_position(trace.ops.size());
    Site& site = row.named_in(sites);
    Op op = site.shared;
    std::optional<std::int64_t> job_delta;
    row.read(job_delta);
    if (job_delta) {
      if (*job_delta < -site.last_job || *job_delta >= jobs - site.last_job) {
        row.fail("leads to a job that does not exist");
      }
      site.last_job += *job_delta;
      op.job = static_cast<JobId>(site.last_job);
    }
    PackedTimes times;
    row.read(times.launch_delta, times.call, times.start_delta, times.duration, times.off,
             times.probe_start_delta, times.probe_end_delta, times.last_placed_delta, op.correlation);
    unpack_times(times, base_of(op, trace), op);
    trace.ops.add(op);
  }
}

void write_packed_jobs(OpenFile& file, const Trace& trace) {
  RowWriter jobs(file, "packed_jobs");
  Time last_release;
  for (const Job& job : trace.jobs) {
    const auto completion = job.seen ? std::optional(*job.seen - job.release) : std::nullopt;
    jobs.add(job.task, job.release - last_release, completion, job.cpu_time, job.whole);
    last_release = job.release;
  }
}

void read_packed_jobs(OpenFile& file, Trace& trace) {
  Time last_release;
  for (RowReader row(file, "packed_jobs"); row.next();) {
    row.expect_position(trace.jobs.size());
    Job job;
    Nanos release_delta{};
    std::optional<Nanos> completion;
    row.read(job.task, release_delta, completion, job.cpu_time, job.whole);
    job.release = last_release = after(last_release, release_delta);
    if (completion) job.seen = after(job.release, *completion);
    trace.jobs.add(job);
  }
}

}  // namespace

void write_packed_tables(OpenFile& file, const Trace& trace) {
  write_packed_jobs(file, trace);
  write_packed_ops(file, trace);
  RowWriter blocks(file, "packed_blocks");
  for (const OpBlocks& list : trace.blocks)
    blocks.add(list.op, pack_blocks(list.blocks, trace.ops[list.op].ran));
}

void read_packed_tables(OpenFile& file, Trace& trace) {
  read_packed_jobs(file, trace);  // first, because an op's times count from its job's release
  read_packed_ops(file, trace);
  for (RowReader row(file, "packed_blocks"); row.next();) {
    const Op& op = row.named_in(trace.ops);
    std::vector<std::uint8_t> blob;
    row.read(blob);
    trace.blocks.push_back({trace.ops.id_of(op), unpack_blocks(blob, op.ran)});
  }
}

}  // namespace gpuwait::file
