#include "collectors/record/assemble.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <map>

#include "collectors/join/cupti_translator.hpp"
#include "collectors/join/join.hpp"
#include "trace/total_time.hpp"

namespace gpuwait {
namespace {

// What holds for the whole of one recorded process.
struct ProcessFacts {
  std::size_t chunks = 0;
  std::size_t ops = 0;
  std::size_t calls = 0;
  std::vector<ClockReading> clock;
  std::vector<SpoolDevice> described;
  std::map<std::int64_t, Device> devices;  // by CUPTI's id
  std::map<std::uint32_t, ContextActivity> contexts;
  std::map<StreamKey, StreamActivity> streams;
  std::string problem;
  bool ended = false;
  bool has_page_faults = false;

  void add(const SpoolChunk& chunk) {
    const Activity& activity = chunk.activity;
    ++chunks;
    ops += activity.ops.size();
    calls += activity.calls.size();
    clock.insert(clock.end(), activity.clock.begin(), activity.clock.end());
    described.insert(described.end(), chunk.devices.begin(), chunk.devices.end());
    for (const DeviceActivity& device : activity.devices) {
      devices[device.device] = {.ordinal = static_cast<int>(device.device),
                                .name = joining::name_in(activity, device.name),
                                .uuid = uuid_text(device.uuid)};
    }
    for (ContextActivity context : activity.contexts) {
      context.sms = std::max(context.sms, contexts[context.context].sms);  // a green one has two records
      contexts[context.context] = context;
    }
    for (const StreamActivity& stream : activity.streams) streams[stream.key] = stream;
    if (!chunk.problem.empty()) problem = chunk.problem;
    ended = chunk.last;
    has_page_faults = has_page_faults || chunk.has_page_faults;
  }
};

// The driver's description is preferred to CUPTI's. It also says whether MPS is on, and has the driver's
// version.
Device device_of(const ProcessFacts& facts, std::int64_t number, Trace& trace) {
  const auto listed = facts.devices.find(number);
  Device row = listed == facts.devices.end() ? Device{.ordinal = static_cast<int>(number)} : listed->second;
  for (const SpoolDevice& described : facts.described) {
    const std::string uuid = uuid_text(described.uuid);
    if (row.uuid.empty() ? row.ordinal != described.ordinal : row.uuid != uuid) continue;
    row = {.ordinal = described.ordinal,
           .name = std::string(described.name.begin(), std::ranges::find(described.name, '\0')),
           .uuid = uuid,
           .limits = described.limits};
    trace.processes[ProcessId{}].mps = described.mps;
    trace.provenance.versions["cuda_driver"] = cuda_version_text(described.cuda_version);
  }
  return row;
}

// Describes the process's streams and GPUs to the records. The facts must outlive the join.
void describe_hardware(const ProcessFacts& facts, joining::Records& records,
                       const joining::CuptiTranslator& translator) {
  const joining::Pid pid = records.trace.processes[ProcessId{}].pid;
  for (const auto& [id, context] : facts.contexts) {
    records.streams[{pid, context.parent, context.default_stream}] = {0, StreamKind::legacy_default};
  }
  for (const auto& [key, made] : facts.streams) {
    joining::StreamTraits& traits = records.streams[{pid, translator.root_of(key.context), key.stream}];
    traits.priority = made.priority;
    if (!traits.kind) traits.kind = made.kind;
    translator.note_partition(key);
  }
  records.find_gpu = [&facts, &records](joining::Pid /*pid*/, std::int64_t number) {
    return joining::Gpu{.device = device_of(facts, number, records.trace), .id = number};
  };
}

// What recording adds to a launch grows with the host's slowness, as the launch call's own time does. It is
// more where a framework makes other CUDA calls between launches. docs/performance.md has the measurements
// behind the shares.
std::optional<Nanos> launch_overhead_of(const Trace& trace) {
  std::map<Maybe<std::uint32_t>, Time> last_ends;
  std::vector<Nanos> calls;
  std::vector<Nanos> pauses;
  for (const Op& op : trace.ops) {
    if (op.kind != OpKind::kernel || !op.launch || op.in_graph) continue;
    calls.push_back(op.launch->length());
    pauses.push_back(abs(op.launch->start - std::exchange(last_ends[op.thread], op.launch->end)));
  }
  // With few launches, the first of each kernel would decide it.
  if (calls.size() < 50) return std::nullopt;
  std::ranges::sort(calls);
  std::ranges::sort(pauses);
  // A low quantile, since a launch can also wait for room in the queue.
  const Nanos call = std::min<Nanos>(calls[calls.size() / 4], std::chrono::microseconds(20));
  return call / 3 + std::min(call * 4 / 9, pauses[pauses.size() / 2] / 7);
}

}  // namespace

std::string process_name_of(const SpoolHead& head) {
  return fmt::format("{}:{}{}", head.program, head.pid, head.rank.empty() ? "" : " (rank " + head.rank + ')');
}

RecordedProcess assemble_process(const SpoolHead& head, const SpoolControl& control,
                                 const std::function<void(const ChunkVisitor&)>& for_each_chunk,
                                 BeyondChunks beyond) {
  // Records come in no order, so the clock, the devices and the streams are read first.
  ProcessFacts facts;
  for_each_chunk([&](const SpoolChunk& chunk) { facts.add(chunk); });
  const std::string name = process_name_of(head);

  joining::Records records;
  // Growing would hold two copies of the largest tables at once.
  records.trace.ops.reserve(facts.ops);
  records.calls.reserve(facts.calls);
  joining::CuptiTranslator translator(
      records, {.name = name, .pid = head.pid, .rank = parse_rank(head.rank, head.world_size)}, facts.clock,
      facts.contexts);
  describe_hardware(facts, records, translator);
  std::size_t chunks = 0;
  std::int64_t ops_read = 0;
  for_each_chunk([&](const SpoolChunk& chunk) {
    if (++chunks > facts.chunks) return;
    ops_read += std::ssize(chunk.activity.ops);
    translator.add(chunk.activity);
  });
  records.switches_outlast_ops = facts.ended;
  joining::join(records);
  const bool is_kept = !records.trace.ops.empty() || (beyond.has_worked && !records.trace.ranges.empty());
  Trace trace = is_kept ? std::move(records.trace) : Trace{.counters = records.trace.counters};
  check_total_time(trace);
  for (Process& process : trace.processes) process.launch_overhead = launch_overhead_of(trace);

  Provenance& provenance = trace.provenance;
  const std::time_t started = std::chrono::duration_cast<std::chrono::seconds>(control.unix_time).count();
  provenance.recorded_at = fmt::format("{:%FT%TZ}", fmt::gmtime(started));
  provenance.collector = control.detail == Detail::light ? "record-light" : "record";
  provenance.versions["cupti"] = head.cupti_version;
  provenance.host = head.host;
  provenance.origin = {.clock = head.boot, .zero = control.origin};
  provenance.evidence = {evidence::blocking_calls, evidence::event_waits, evidence::overheads};
  if (facts.has_page_faults) provenance.evidence.insert(evidence::page_faults);

  // One that saved nothing may only have counted the GPUs, but its file cannot show that.
  const bool cut_short = !facts.ended && !beyond.goes_on;
  trace.counters[counter::processes_cut_short] = cut_short ? 1 : 0;
  trace.counters[counter::processes_not_recorded] = facts.problem.empty() ? 0 : 1;
  if (cut_short) {
    provenance.partial =
        name + " was cut short (killed, or gone by exec or _exit), so its last moments are missing";
  } else if (!facts.problem.empty()) {
    provenance.partial = fmt::format("{} was not recorded to its end: {}", name, facts.problem);
  }
  return {head, std::move(trace), ops_read};
}

std::optional<RecordedProcess> assemble_spool(const std::filesystem::path& file, const SpoolControl& control,
                                              const ChunkVisitor& on_read) {
  const std::optional<SpoolHead> head = read_spool_head(file);
  if (!head) return std::nullopt;
  const auto for_each_chunk = [&](const ChunkVisitor& visit) {
    read_spool(file, [&](const SpoolChunk& chunk) {
      visit(chunk);
      if (on_read) on_read(chunk);
    });
  };
  return assemble_process(*head, control, for_each_chunk);
}

}  // namespace gpuwait
