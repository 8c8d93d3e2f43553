#include "trace/store/schema.hpp"

#include <SQLiteCpp/Statement.h>
#include <fmt/format.h>

#include <algorithm>

namespace gpuwait::file {
namespace {

// Columns are written and read by position. Any change to the tables is a new format version.
constexpr const char* tables = R"(
CREATE TABLE recording(recorded_at TEXT NOT NULL, collector TEXT NOT NULL, partial TEXT,
  question TEXT NOT NULL, host TEXT);
CREATE TABLE origin(clock TEXT NOT NULL, zero_ns INTEGER NOT NULL);
CREATE TABLE evidence(kind TEXT NOT NULL);
CREATE TABLE scenario(name TEXT NOT NULL, toml TEXT NOT NULL, seed INTEGER NOT NULL);
CREATE TABLE overrides(setting TEXT NOT NULL);
CREATE TABLE versions(software TEXT NOT NULL, version TEXT NOT NULL);
CREATE TABLE notes(note TEXT NOT NULL);
CREATE TABLE counters(name TEXT NOT NULL, count INTEGER NOT NULL);

CREATE TABLE devices(id INTEGER PRIMARY KEY, ordinal INTEGER NOT NULL, name TEXT NOT NULL, uuid TEXT NOT NULL);
CREATE TABLE device_limits(device_id INTEGER PRIMARY KEY, compute_major INTEGER NOT NULL,
  compute_minor INTEGER NOT NULL, sms INTEGER NOT NULL, threads_per_sm INTEGER NOT NULL,
  threads_per_block INTEGER NOT NULL, blocks_per_sm INTEGER NOT NULL, registers_per_sm INTEGER NOT NULL,
  registers_per_block INTEGER NOT NULL, shared_per_sm INTEGER NOT NULL, shared_per_block INTEGER NOT NULL,
  shared_per_block_opt_in INTEGER NOT NULL, shared_reserved_per_block INTEGER NOT NULL,
  memory INTEGER NOT NULL);
CREATE TABLE device_clocks(device_id INTEGER PRIMARY KEY, tick_ns INTEGER NOT NULL, error_ns INTEGER NOT NULL,
  drift_ppm REAL);
CREATE TABLE processes(id INTEGER PRIMARY KEY, name TEXT NOT NULL, pid INTEGER, mps INTEGER);
CREATE TABLE streams(id INTEGER PRIMARY KEY, process_id INTEGER NOT NULL, device_id INTEGER NOT NULL,
  context INTEGER NOT NULL, name TEXT NOT NULL, priority INTEGER, kind INTEGER, number INTEGER, partition INTEGER,
  partition_sms INTEGER);
CREATE TABLE names(id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE shapes(id INTEGER PRIMARY KEY, grid_x INTEGER NOT NULL, grid_y INTEGER NOT NULL,
  grid_z INTEGER NOT NULL, block_x INTEGER NOT NULL, block_y INTEGER NOT NULL, block_z INTEGER NOT NULL,
  registers INTEGER, shared_memory INTEGER, carveout INTEGER, cluster INTEGER NOT NULL,
  cooperative INTEGER NOT NULL);

CREATE TABLE points(id INTEGER PRIMARY KEY, skipped TEXT);
CREATE TABLE parameters(point_id INTEGER NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE trials(id INTEGER PRIMARY KEY, point_id INTEGER NOT NULL, alone INTEGER NOT NULL);
CREATE TABLE windows(trial_id INTEGER NOT NULL, start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL);
CREATE TABLE tasks(id INTEGER PRIMARY KEY, trial_id INTEGER NOT NULL, process_id INTEGER NOT NULL,
  name TEXT NOT NULL, copy INTEGER, release_kind INTEGER NOT NULL, span_ns INTEGER NOT NULL,
  alone_task_id INTEGER, outlasted INTEGER NOT NULL);
CREATE TABLE packed_jobs(task_id INTEGER NOT NULL, release_delta_ns INTEGER NOT NULL, completion_ns INTEGER,
  cpu_time_ns INTEGER, whole INTEGER NOT NULL);
CREATE TABLE host_steps(job_id INTEGER NOT NULL, step_name_id INTEGER NOT NULL, start_ns INTEGER NOT NULL,
  end_ns INTEGER NOT NULL, creates_context INTEGER NOT NULL);

CREATE TABLE sites(id INTEGER PRIMARY KEY, kind INTEGER NOT NULL, name_id INTEGER NOT NULL,
  stream_id INTEGER NOT NULL, task_id INTEGER, step_name_id INTEGER, shape_id INTEGER, thread INTEGER,
  channel INTEGER, bytes INTEGER, call_name_id INTEGER, pageable INTEGER, in_graph INTEGER NOT NULL,
  direction INTEGER NOT NULL, priority INTEGER, is_migration INTEGER NOT NULL, has_edges INTEGER NOT NULL);
CREATE TABLE packed_ops(site_id INTEGER NOT NULL, job_delta INTEGER, launch_delta_ns INTEGER, call_ns INTEGER,
  start_delta_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL, off_ns INTEGER, probe_start_delta_ns INTEGER,
  probe_end_delta_ns INTEGER, last_placed_delta_ns INTEGER, correlation INTEGER);
CREATE TABLE gaps(op_id INTEGER NOT NULL, start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL);
CREATE TABLE packed_blocks(op_id INTEGER PRIMARY KEY, blocks BLOB NOT NULL);
CREATE TABLE turns(device_id INTEGER NOT NULL, process_id INTEGER NOT NULL, context INTEGER NOT NULL,
  start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL);

CREATE TABLE node_edges(op_id INTEGER NOT NULL, after_op_id INTEGER, through INTEGER);
CREATE TABLE page_faults(device_id INTEGER NOT NULL, process_id INTEGER NOT NULL, start_ns INTEGER NOT NULL,
  end_ns INTEGER NOT NULL);
CREATE TABLE sm_clocks(device_id INTEGER NOT NULL, since_ns INTEGER NOT NULL, megahertz INTEGER NOT NULL,
  throttle INTEGER NOT NULL);
CREATE TABLE calls(id INTEGER PRIMARY KEY, kind INTEGER NOT NULL, name_id INTEGER NOT NULL,
  process_id INTEGER NOT NULL, thread INTEGER, start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL,
  stream_id INTEGER, record_call_id INTEGER, whole_context INTEGER NOT NULL);
CREATE TABLE frames(kind INTEGER NOT NULL, name_id INTEGER NOT NULL, process_id INTEGER NOT NULL, thread INTEGER,
  start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL);
CREATE TABLE ranges(name_id INTEGER NOT NULL, process_id INTEGER NOT NULL, thread INTEGER,
  start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL);

CREATE TABLE launch_overheads(process_id INTEGER PRIMARY KEY, overhead_ns INTEGER NOT NULL);
CREATE TABLE code(id INTEGER PRIMARY KEY, function_name_id INTEGER NOT NULL, file_name_id INTEGER NOT NULL,
  line INTEGER NOT NULL, module_name_id INTEGER);
CREATE TABLE stacks(id INTEGER PRIMARY KEY, caller_stack_id INTEGER, code_id INTEGER NOT NULL);
CREATE TABLE samples(process_id INTEGER NOT NULL, thread INTEGER NOT NULL, start_ns INTEGER NOT NULL,
  end_ns INTEGER NOT NULL, state INTEGER NOT NULL, system_call_name_id INTEGER, stack_id INTEGER, holder INTEGER,
  holder_stack_id INTEGER, collects INTEGER NOT NULL);
CREATE TABLE core_waits(process_id INTEGER NOT NULL, thread INTEGER NOT NULL, ended_after_ns INTEGER NOT NULL,
  ended_by_ns INTEGER NOT NULL, length_ns INTEGER NOT NULL, by_quota INTEGER NOT NULL);

CREATE TABLE ranks(process_id INTEGER PRIMARY KEY, rank INTEGER NOT NULL, world_size INTEGER);
CREATE TABLE messages(op_id INTEGER NOT NULL, kind INTEGER NOT NULL, group_name_id INTEGER NOT NULL,
  group_size INTEGER, peer INTEGER, sequence INTEGER, bytes INTEGER);

CREATE TABLE checksums(table_name TEXT NOT NULL, crc32 INTEGER NOT NULL);
)";

// For people who query the file. read_trace never uses them.
constexpr const char* views = R"(
CREATE VIEW jobs AS
SELECT id, task_id, release_ns, release_ns + completion_ns AS seen_ns, cpu_time_ns, whole
FROM (SELECT rowid - 1 AS id, *, sum(release_delta_ns) OVER (ORDER BY rowid) AS release_ns FROM packed_jobs);

CREATE VIEW ops AS
WITH numbered AS (
  SELECT rowid - 1 AS id, *,
    iif(job_delta IS NULL, NULL, sum(job_delta) OVER (PARTITION BY site_id ORDER BY rowid)) AS job_id
  FROM packed_ops),
timed AS (
  SELECT numbered.*, ifnull(release_ns, 0) + launch_delta_ns AS launch_ns,
    ifnull(release_ns, 0) + ifnull(launch_delta_ns, 0) + start_delta_ns AS start_ns
  FROM numbered LEFT JOIN jobs ON jobs.id = job_id)
SELECT timed.id,
  CASE kind WHEN 0 THEN 'kernel' WHEN 1 THEN 'copy' WHEN 2 THEN 'memset' WHEN 3 THEN 'graph' END AS kind,
  names.name, stream_id, task_id, job_id, steps.name AS step, shape_id, thread, channel, bytes,
  launch_ns, launch_ns + call_ns AS launch_end_ns, start_ns, start_ns + duration_ns AS end_ns,
  duration_ns - off_ns AS executing_ns, start_ns + probe_start_delta_ns AS probe_start_ns,
  start_ns + duration_ns + probe_end_delta_ns AS probe_end_ns,
  start_ns + probe_start_delta_ns + last_placed_delta_ns AS last_placed_ns,
  calls.name AS call, correlation, pageable, in_graph, direction, priority, is_migration
FROM timed JOIN sites ON sites.id = site_id JOIN names ON names.id = name_id
  LEFT JOIN names AS steps ON steps.id = step_name_id LEFT JOIN names AS calls ON calls.id = call_name_id;
)";

}  // namespace

void create_schema(SQLite::Database& database) {
  database.exec(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, format_version));
  database.exec(tables);
  database.exec(views);
}

std::uint64_t header_field(std::string_view head, std::size_t offset, std::size_t length) {
  std::uint64_t value = 0;
  for (const char byte : head.substr(std::min(offset, head.size()), length))
    value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

int version_of(const SQLite::Database& database) {
  SQLite::Statement pragma(database, "PRAGMA user_version");
  return pragma.executeStep() ? pragma.getColumn(0).getInt() : 0;
}

}  // namespace gpuwait::file
