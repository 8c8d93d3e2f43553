#include "collectors/import/nsight/read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "collectors/import/imported_trace.hpp"
#include "collectors/import/nsight/hardware.hpp"
#include "collectors/import/nsight/rows.hpp"
#include "collectors/import/refusal.hpp"
#include "collectors/spool/op_names.hpp"
#include "trace/interner.hpp"

namespace gpuwait::importing {
namespace {

std::optional<std::uint32_t> thread_in(Number global) {
  return global ? nonzero_id(*global & 0xFFFFFF) : std::nullopt;
}

// Nsight's kinds of memory are not CUPTI's: 0 is pageable and 7 is unknown.
std::optional<bool> is_pageable(Number source, Number destination) {
  if (source == 0 || destination == 0) return true;
  const auto known = [](Number kind) { return kind > 0 && kind < 7; };
  return known(source) && known(destination) ? std::optional(false) : std::nullopt;
}

std::optional<Shape> shape_of(const Rows& rows) {
  auto shape = make_shape({rows.number("gridX"), rows.number("gridY"), rows.number("gridZ")},
                          {rows.number("blockX"), rows.number("blockY"), rows.number("blockZ")});
  if (!shape) return std::nullopt;
  shape->registers = narrow<int>(rows.number("registersPerThread"));
  const auto fixed = narrow<int>(rows.number("staticSharedMemory"));
  const auto dynamic = narrow<int>(rows.number("dynamicSharedMemory"));
  if (fixed && dynamic) shape->shared_memory = narrow<int>(std::int64_t{*fixed} + *dynamic);
  shape->carveout = narrow<int>(rows.number("sharedMemoryExecuted"));
  // A split too small for one block is the zero of a version that does not know it.
  if (shape->carveout < shape->shared_memory) shape->carveout.reset();
  for (const char* axis : {"clusterX", "clusterY", "clusterZ"})
    shape->cluster *= std::max<std::uint8_t>(narrow<std::uint8_t>(rows.number(axis)).value_or(1), 1);
  shape->cooperative = rows.number("launchType") == 2 || rows.number("launchType") == 3;
  return shape;
}

class Reader {
 public:
  Reader(const SQLite::Database& database, Records& records)
      : database_(database),
        records_(records),
        contexts_(database),
        names_(records.trace.names),
        shapes_(records.trace.shapes) {}

  void read() {
    Rows strings(database_, "StringIds", {"id", "value"});
    while (strings.next()) {
      if (const Number id = strings.number("id")) strings_.emplace(*id, strings.text("value"));
    }
    read_hardware(database_, contexts_, records_);
    read_kernels();
    read_copies();
    read_memsets_and_graphs();
    read_calls();
    read_syncs();
    read_overheads();
    read_ranges();
    read_system_calls();
    read_host_runs();
    read_switches();
    read_page_faults(database_, records_);
    read_sm_clocks(database_, records_);
  }

 private:
  [[nodiscard]] std::string_view string(Number id) const {
    const auto found = id ? strings_.find(*id) : strings_.end();
    return found == strings_.end() ? std::string_view() : found->second;
  }

  [[nodiscard]] Place place_of(const Rows& rows) const {
    Pid pid = pid_in(rows.number("globalPid"));
    if (!pid) pid = pid_in(rows.number("globalTid"));
    return {.pid = pid,
            .device = rows.number("deviceId").value_or(0),
            .context = contexts_.number(pid, rows.number("contextId")),
            .stream = cupti_id(rows.number("streamId"))};
  }

  // Null if it has no valid times.
  Op* add_op(const Rows& rows, OpKind kind, NameId name) {
    rows.require("start");
    rows.require("end");
    const std::optional<Interval> ran = interval_of(rows);
    if (!ran) {
      ++records_.trace.counters[counter::ops_without_times];
      return nullptr;
    }
    const OpId id = records_.trace.ops.add({.kind = kind,
                                            .name = name,
                                            .stream = records_.place_id(place_of(rows)),
                                            .bytes = narrow<std::int64_t>(rows.number("bytes")),
                                            .ran = *ran,
                                            .correlation = nonzero_id(rows.number("correlationId")),
                                            .in_graph = rows.number("graphNodeId").value_or(0) != 0});
    return &records_.trace.ops[id];
  }

  NameId kernel_name(const Rows& rows) {
    for (const char* column : {"demangledName", "mangledName", "shortName"}) {
      const Number id = rows.number(column);
      if (string(id).empty()) continue;
      const auto [entry, is_new] = kernel_names_.try_emplace(*id);
      if (is_new) entry->second = names_(demangle(std::string(string(id))));
      return entry->second;
    }
    return names_(std::string_view("unnamed kernel"));
  }

  void read_kernels() {
    Rows rows(database_, "CUPTI_ACTIVITY_KIND_KERNEL",
              {"start",
               "end",
               "globalPid",
               "deviceId",
               "contextId",
               "streamId",
               "correlationId",
               "graphNodeId",
               "demangledName",
               "mangledName",
               "shortName",
               "gridX",
               "gridY",
               "gridZ",
               "blockX",
               "blockY",
               "blockZ",
               "registersPerThread",
               "staticSharedMemory",
               "dynamicSharedMemory",
               "sharedMemoryExecuted",
               "clusterX",
               "clusterY",
               "clusterZ",
               "launchType"});
    while (rows.next()) {
      Op* op = add_op(rows, OpKind::kernel, kernel_name(rows));
      const std::optional<Shape> shape = shape_of(rows);
      if (op != nullptr && shape) op->shape = shapes_(*shape);
    }
  }

  void read_copies() {
    Rows rows(database_, "CUPTI_ACTIVITY_KIND_MEMCPY",
              {"start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId",
               "graphNodeId", "bytes", "copyKind", "srcKind", "dstKind"});
    while (rows.next()) {
      // Nsight adds kinds of its own for migrations of managed memory.
      constexpr std::array migrations{CopyDirection::to_device, CopyDirection::to_host,
                                      CopyDirection::between_devices};
      const std::int64_t kind = rows.number("copyKind").value_or(0);
      const bool is_migration = 11 <= kind && kind <= 13;
      const CopyDirection direction = is_migration ? migrations.at(kind - 11) : direction_of_copy(kind);
      if (Op* op =
              add_op(rows, OpKind::copy, names_(is_migration ? migration_name : name_of_copy(direction)))) {
        op->direction = direction;
        op->is_migration = is_migration;
        op->pageable = is_pageable(rows.number("srcKind"), rows.number("dstKind"));
      }
    }
  }

  void read_memsets_and_graphs() {
    Rows memsets(database_, "CUPTI_ACTIVITY_KIND_MEMSET",
                 {"start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId",
                  "graphNodeId", "bytes"});
    while (memsets.next()) add_op(memsets, OpKind::memset, names_(memset_name));

    Rows graphs(
        database_, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
        {"start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId", "graphId"});
    while (graphs.next()) {
      const Number id = graphs.number("graphId");
      add_op(graphs, OpKind::graph, names_(id ? fmt::format("graph {}", *id) : "graph"));
    }
  }

  // This table has the driver's calls too.
  void read_calls() {
    Rows rows(database_, "CUPTI_ACTIVITY_KIND_RUNTIME",
              {"start", "end", "globalTid", "correlationId", "nameId", "returnValue"});
    while (rows.next()) {
      const std::optional<Interval> ran = interval_of(rows);
      if (!ran) continue;
      CallRecord& call =
          records_.calls.emplace_back(CallRecord{.api = records_.api(string(rows.number("nameId"))),
                                                 .pid = pid_in(rows.number("globalTid")),
                                                 .thread = thread_in(rows.number("globalTid")),
                                                 .correlation = nonzero_id(rows.number("correlationId")),
                                                 .ran = *ran,
                                                 .failed = rows.number("returnValue").value_or(0) != 0});
      if (call.api->kind == CallKind::poll && rows.number("returnValue"))
        call.poll = Poll::of_one(call.failed ? Poll::Answer::not_done : Poll::Answer::done);
    }
  }

  void read_syncs() {
    for (const char* table : {"CUPTI_ACTIVITY_KIND_CUDA_EVENT", "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION"}) {
      Rows rows(
          database_, table,
          {"globalPid", "deviceId", "contextId", "streamId", "correlationId", "eventId", "eventSyncId"});
      while (rows.next()) {
        records_.syncs.push_back({.place = records_.place_id(place_of(rows)),
                                  .correlation = nonzero_id(rows.number("correlationId")),
                                  .event = nonzero_id(rows.number("eventId")),
                                  .event_use = nonzero_id(rows.number("eventSyncId"))});
      }
    }
  }

  void add_span(const Rows& rows, std::string_view name, std::optional<CallKind> overhead,
                std::optional<FrameKind> frame = {}) {
    const std::optional<Interval> ran = interval_of(rows);
    const Number thread = rows.number("globalTid");
    if (ran)
      records_.spans.push_back({names_(name), pid_in(thread), thread_in(thread), *ran, overhead, frame});
  }

  // By name: the numbers of overheadType differ between the two tables.
  void read_overheads() {
    constexpr const char* cuda_overheads = "CUPTI_ACTIVITY_KIND_OVERHEAD";
    if (has_table(database_, cuda_overheads)) records_.trace.provenance.evidence.insert(evidence::overheads);
    for (const char* table : {cuda_overheads, "PROFILER_OVERHEAD"}) {
      Rows rows(database_, table, {"start", "end", "globalTid", "nameId"});
      while (rows.next()) {
        const std::string_view name = string(rows.number("nameId"));
        if (const auto kind = kind_of_overhead(name)) add_span(rows, name, kind);
      }
    }
    Rows compilations(database_, "CUPTI_ACTIVITY_KIND_JIT", {"start", "end", "globalTid"});
    while (compilations.next()) add_span(compilations, "JIT compilation", CallKind::module_load);
  }

  void read_host_runs() {
    Rows rows(
        database_, "CUPTI_ACTIVITY_KIND_GRAPH_HOST_NODE_AND_HOST_LAUNCH",
        {"start", "end", "globalPid", "globalTid", "deviceId", "contextId", "streamId", "correlationId"});
    while (rows.next()) {
      if (const std::optional<Interval> ran = interval_of(rows)) {
        records_.host_runs.push_back({records_.place_id(place_of(rows)),
                                      nonzero_id(rows.number("correlationId")),
                                      thread_in(rows.number("globalTid")), *ran});
      }
    }
  }

  void read_ranges() {
    Rows rows(database_, "NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId"});
    while (rows.next()) {
      // Push/pop and start/end ranges, and the same from NVTXT files. A domain's lifetime has an end too.
      const Number type = rows.number("eventType");
      if (type && type != 59 && type != 60 && type != 70 && type != 71) continue;
      const std::string_view registered = string(rows.number("textId"));
      add_span(rows, registered.empty() ? rows.text("text") : registered, std::nullopt);
    }
  }

  void read_system_calls() {
    Rows rows(database_, "OSRT_API", {"start", "end", "globalTid", "nameId"});
    while (rows.next()) add_span(rows, string(rows.number("nameId")), std::nullopt, FrameKind::system_call);
  }

  void read_switches() {
    using Edge = SwitchRecord::Edge;
    constexpr int save_end = 7;
    constexpr int restore_start = 8;
    constexpr int invalid_timestamp = 10;
    const bool renamed = has_table(database_, "GPU_CONTEXT_SWITCH_EVENTS");
    Rows rows(database_, renamed ? "GPU_CONTEXT_SWITCH_EVENTS" : "FECS_EVENTS",
              {"tag", "timestamp", "gpuId", "globalPid", "contextId", "seqNo"});
    while (rows.next()) {
      const Number tag = rows.number("tag");
      const Number time = rows.number("timestamp");
      if (!time || tag == invalid_timestamp) continue;
      // Other users' processes can have the pid 0.
      const Pid pid = pid_in(rows.number("globalPid"));
      records_.switches.push_back({.edge = tag == restore_start ? Edge::begins
                                           : tag == save_end    ? Edge::ends
                                                                : Edge::other,
                                   .time = checked_time(*time),
                                   .gpu = rows.number("gpuId"),
                                   .pid = pid == 0 ? std::nullopt : pid,
                                   .context = cupti_id(rows.number("contextId")).value_or(0),
                                   .sequence = cupti_id(rows.number("seqNo"))});
    }
  }

  const SQLite::Database& database_;
  Records& records_;
  Contexts contexts_;
  Interner<NameId, std::string> names_;
  Interner<ShapeId, Shape> shapes_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::unordered_map<std::int64_t, NameId> kernel_names_;
};

std::optional<std::string> setting(const SQLite::Database& database, const char* table,
                                   std::string_view name) {
  Rows rows(database, table, {"name", "value"});
  while (rows.next()) {
    if (rows.text("name") == name && !rows.text("value").empty()) return std::string(rows.text("value"));
  }
  return std::nullopt;
}

void read_provenance(const SQLite::Database& database, Records& records) {
  Provenance& provenance = records.trace.provenance;
  provenance.collector = "nsight";
  provenance.host = setting(database, "TARGET_INFO_SYSTEM_ENV", "Hostname");
  for (const char* table : {"META_DATA_EXPORT", "EXPORT_META_DATA"}) {
    if (const auto version = setting(database, table, "EXPORT_PRODUCT_VERSION")) {
      provenance.versions["nsight"] = *version;
    }
  }
  // Times count from the session's start, as in Nsight's own views, unless --ts-normalize made them Unix
  // times.
  if (const Time first = earliest(records); first >= earliest_unix_time) {
    count_times_from(records, first);
    set_unix_zero(records, first.time_since_epoch());
    return;
  }
  Rows session(database, "TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"});
  if (session.next()) set_unix_zero(records, Nanos{session.number("utcEpochNs").value_or(0)});
}

// The environment is that of the process that Nsight started, and so a rank's only if that did all the work.
void read_ranks(const SQLite::Database& database, Records& records) {
  for (Rows rows(database, "MPI_RANKS", {"globalTid", "rank"}); rows.next();) {
    const Pid pid = pid_in(rows.number("globalTid"));
    if (const auto rank = narrow<std::uint32_t>(rows.number("rank")); rank && pid)
      records.ranks[pid] = {*rank};
  }
  const auto pid_of = [&](const Op& op) { return records.places[op.stream].pid; };
  const Pid pid = pid_of(*records.trace.ops.begin());
  if (std::ranges::any_of(records.trace.ops, [&](const Op& op) { return pid_of(op) != pid; })) return;
  std::map<std::string, std::string> variables;
  for (Rows rows(database, "META_DATA_CAPTURE", {"name", "value"}); rows.next();) {
    if (!rows.text("name").ends_with(":ENVIRONMENT_VARIABLE")) continue;
    std::string text(rows.text("value"));
    std::erase(text, '"');
    if (const std::size_t sign = text.find('='); sign != std::string::npos)
      variables[text.substr(0, sign)] = text.substr(sign + 1);
  }
  for (const RankVariables& launcher : rank_variables) {
    if (const std::optional<Rank> rank =
            parse_rank(variables[launcher.rank], variables[launcher.world_size])) {
      records.ranks[pid] = *rank;
      return;
    }
  }
}

void identify(const SQLite::Database& database) {
  const auto has = [&](const char* table) { return has_table(database, table); };
  // nvprof's tables have the same names, and other columns.
  if (has("StringTable") && !has("StringIds")) {
    throw Refusal("this is an nvprof file, which gpuwait does not read; record with Nsight Systems");
  }
  const auto signs = {"StringIds", "META_DATA_EXPORT", "EXPORT_META_DATA", "CUPTI_ACTIVITY_KIND_KERNEL"};
  if (std::ranges::none_of(signs, has)) {
    throw Refusal("this is an SQLite database, but not a .gpuwait file or an Nsight Systems export");
  }
}

}  // namespace

Records read_nsight(const std::filesystem::path& path) {
  const SQLite::Database database = file::open_untrusted(path);
  identify(database);
  Records records;
  Reader(database, records).read();
  if (records.trace.ops.empty()) {
    throw Refusal(records.trace.counters.contains(counter::ops_without_times)
                      ? "none of the GPU work in this Nsight Systems export has valid times; record it again"
                      : "this Nsight Systems export has no GPU work; record with `nsys profile --trace=cuda` "
                        "while the program uses the GPU");
  }
  read_provenance(database, records);
  read_ranks(database, records);
  return records;
}

}  // namespace gpuwait::importing
