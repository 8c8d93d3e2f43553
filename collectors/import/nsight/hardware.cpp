#include "collectors/import/nsight/hardware.hpp"

#include <cctype>

#include "collectors/import/device_limits.hpp"

namespace gpuwait::importing {
namespace {

// As nvidia-smi writes it. Empty for anything else, and for all zeros, which would make two GPUs one.
std::string uuid_of(std::string_view text) {
  if (text.starts_with("GPU-") || text.starts_with("MIG-")) text.remove_prefix(4);
  if (text.size() != 36 || text.find_first_not_of("0123456789abcdefABCDEF-") != std::string_view::npos ||
      text.find_first_not_of("0-") == std::string_view::npos) {
    return "";
  }
  std::string uuid = "GPU-";
  for (const char letter : text) uuid += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return uuid;
}

std::vector<Gpu> read_gpus(const SQLite::Database& database) {
  std::vector<Gpu> gpus;
  Rows rows(database, "TARGET_INFO_GPU",
            {"id", "name", "uuid", "computeMajor", "computeMinor", "smCount", "maxWarpsPerSm",
             "maxThreadsPerBlock", "maxBlocksPerSm", "maxRegistersPerSm", "maxRegistersPerBlock",
             "maxShmemPerSm", "maxShmemPerBlock", "maxShmemPerBlockOptin", "totalMemory"});
  while (rows.next()) {
    const std::optional<int> warps = narrow<int>(rows.number("maxWarpsPerSm"));
    const StatedLimits stated{.compute_major = rows.number("computeMajor"),
                              .compute_minor = rows.number("computeMinor"),
                              .sms = rows.number("smCount"),
                              .threads_per_sm = warps ? Number(std::int64_t{32} * *warps) : std::nullopt,
                              .threads_per_block = rows.number("maxThreadsPerBlock"),
                              .blocks_per_sm = rows.number("maxBlocksPerSm"),
                              .registers_per_sm = rows.number("maxRegistersPerSm"),
                              .registers_per_block = rows.number("maxRegistersPerBlock"),
                              .shared_per_sm = rows.number("maxShmemPerSm"),
                              .shared_per_block = rows.number("maxShmemPerBlock"),
                              .shared_per_block_opt_in = rows.number("maxShmemPerBlockOptin"),
                              .memory = rows.number("totalMemory")};
    gpus.push_back({.device = {.name = std::string(rows.text("name")),
                               .uuid = uuid_of(rows.text("uuid")),
                               .limits = complete_limits(stated)},
                    .id = rows.number("id")});
  }
  return gpus;
}

// What can be said of a GPU of which only the process's own number is known. CUDA_VISIBLE_DEVICES can make
// that any of the machine's, so it gets only what they all have in common.
Gpu any_of_these(const std::vector<Gpu>& gpus) {
  if (gpus.empty()) return {};
  Device common{.name = gpus.front().device.name, .limits = gpus.front().device.limits};
  for (const Gpu& gpu : gpus) {
    if (gpu.device.name != common.name) common.name.clear();
    if (gpu.device.limits != common.limits) common.limits.reset();
  }
  return {.device = common};
}

void read_devices(const SQLite::Database& database, Records& records) {
  const std::vector<Gpu> gpus = read_gpus(database);
  std::map<Number, Device> by_id;
  for (const Gpu& gpu : gpus) by_id.emplace(gpu.id, gpu.device);

  std::map<std::pair<Pid, Number>, Gpu> numbered;
  Rows rows(database, "TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId", "uuid", "numMultiprocessors"});
  while (rows.next()) {
    Gpu gpu{.id = rows.number("gpuId")};
    if (gpu.id) gpu.device = by_id[gpu.id];
    if (std::string uuid = uuid_of(rows.text("uuid")); !uuid.empty()) gpu.device.uuid = std::move(uuid);
    // A MIG instance has a UUID of its own, and only a part of its GPU.
    const Number sms = rows.number("numMultiprocessors");
    if (gpu.device.limits && sms > 0 && sms != gpu.device.limits->sms) gpu.device.limits.reset();
    if (gpu.id || !gpu.device.uuid.empty()) numbered[{rows.number("pid"), rows.number("cudaId")}] = gpu;
  }

  const std::optional<Gpu> only = gpus.size() == 1 ? std::optional(gpus.front()) : std::nullopt;
  records.find_gpu = [numbered, only, any = any_of_these(gpus)](Pid pid, std::int64_t number) {
    if (const auto found = numbered.find({pid, number}); found != numbered.end()) return found->second;
    if (!only) return any;
    return number == 0 ? *only : Gpu{};
  };
}

// From a CUpti_ActivityStreamFlag.
std::optional<StreamKind> kind_of_stream(Number flag) {
  if (flag == 1) return StreamKind::blocking;
  if (flag == 2) return StreamKind::non_blocking;
  if (flag == 3) return StreamKind::legacy_default;
  return std::nullopt;
}

void read_streams(const SQLite::Database& database, const Contexts& contexts, Records& records) {
  const auto traits_of = [&](const Rows& rows, std::uint32_t stream) -> StreamTraits& {
    const Pid pid = rows.number("processId");
    return records.streams[{pid, contexts.number(pid, rows.number("contextId")), stream}];
  };
  Rows rows(database, "TARGET_INFO_CUDA_STREAM", {"processId", "contextId", "streamId", "priority", "flag"});
  while (rows.next()) {
    const auto stream = cupti_id(rows.number("streamId"));
    if (!stream) continue;
    StreamTraits& traits = traits_of(rows, *stream);
    traits.kind = kind_of_stream(rows.number("flag"));
    // Stored unsigned: here 4294967295 is the priority -1, not a missing value.
    if (const Number priority = rows.number("priority"))
      traits.priority = static_cast<std::int32_t>(*priority);
  }
  for (const auto& [table, column] : {std::pair("TARGET_INFO_CUDA_CONTEXT_INFO", "nullStreamId"),
                                      std::pair("TARGET_INFO_CUDA_NULL_STREAM", "streamId")}) {
    Rows defaults(database, table, {"processId", "contextId", column});
    while (defaults.next()) {
      if (const auto stream = nonzero_id(defaults.number(column))) {
        traits_of(defaults, *stream).kind = StreamKind::legacy_default;
      }
    }
  }
}

}  // namespace

Contexts::Contexts(const SQLite::Database& database) {
  Rows rows(database, "TARGET_INFO_CUDA_CONTEXT_INFO",
            {"processId", "contextId", "parentContextId", "isGreenContext"});
  while (rows.next()) {
    if (rows.number("isGreenContext") > 0 && nonzero_id(rows.number("parentContextId"))) {
      parents_[{rows.number("processId"), rows.number("contextId")}] = rows.number("parentContextId");
    }
  }
}

std::uint32_t Contexts::number(Pid pid, Number context) const {
  const auto green = parents_.find({pid, context});
  return cupti_id(green == parents_.end() ? context : green->second).value_or(0);
}

void read_hardware(const SQLite::Database& database, const Contexts& contexts, Records& records) {
  Rows processes(database, "PROCESSES", {"globalPid", "pid", "name"});
  while (processes.next()) {
    const Pid pid = pid_in(processes.number("globalPid"));
    records.programs[pid ? pid : processes.number("pid")] = processes.text("name");
  }
  read_devices(database, records);
  read_streams(database, contexts, records);
}

void read_page_faults(const SQLite::Database& database, Records& records) {
  Rows rows(database, "CUDA_UM_GPU_PAGE_FAULT_EVENTS", {"start", "end", "globalPid", "deviceId"});
  while (rows.next()) {
    if (const std::optional<Interval> served = interval_of(rows))
      records.faults.push_back(
          {pid_in(rows.number("globalPid")), rows.number("deviceId").value_or(0), *served});
  }
  // An empty table does not show whether they were asked for.
  if (!records.faults.empty()) records.trace.provenance.evidence.insert(evidence::page_faults);
}

void read_sm_clocks(const SQLite::Database& database, Records& records) {
  std::map<std::pair<Number, Number>, std::uint32_t> last;  // by type and metric
  Rows metrics(database, "TARGET_INFO_GPU_METRICS", {"typeId", "metricId", "metricName"});
  while (metrics.next()) {
    if (metrics.text("metricName").starts_with("GPC Clock Frequency"))
      last[{metrics.number("typeId"), metrics.number("metricId")}] = 0;
  }
  if (last.empty()) return;
  Rows rows(database, "GPU_METRICS", {"timestamp", "typeId", "metricId", "value"});
  while (rows.next()) {
    const auto clock = last.find({rows.number("typeId"), rows.number("metricId")});
    if (clock == last.end() || !rows.number("timestamp") || !rows.number("value")) continue;
    // Whatever the metric's name says, it is in hertz, in 32 bits with a sign.
    const std::uint32_t megahertz = static_cast<std::uint32_t>(*rows.number("value")) / 1'000'000;
    if (megahertz == std::exchange(clock->second, megahertz)) continue;
    // The lowest byte of a type is its GPU's id.
    records.sm_clocks.push_back({rows.number("typeId").value_or(0) & 0xFF,
                                 {.since = checked_time(*rows.number("timestamp")), .megahertz = megahertz}});
  }
}

}  // namespace gpuwait::importing
