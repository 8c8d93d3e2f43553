#include "collectors/record/spool_reader.hpp"

#include <fmt/chrono.h>

#include <fstream>

#include "collectors/cupti/wire.hpp"
#include "collectors/join/join.hpp"
#include "collectors/record/process_facts.hpp"
#include "collectors/record/spool_check.hpp"
#include "trace/total_time.hpp"

namespace gpuwait {

std::optional<SpoolHead> read_spool(const std::filesystem::path& file,
                                    const std::function<void(SpoolChunk&)>& visit) {
  std::error_code gone;
  std::uintmax_t left = std::filesystem::file_size(file, gone);
  std::ifstream in(file, std::ios::binary);
  std::string bytes;
  const auto take = [&](std::size_t size) {
    if (gone || size > left) return false;
    left -= size;
    bytes.resize(size);
    return static_cast<bool>(in.read(bytes.data(), static_cast<std::streamsize>(size)));
  };
  const auto parse = [&](auto& value) {
    std::string_view view = bytes;
    wire::read(view, value);
    return true;
  };
  // A process that is killed while it writes leaves a part of a chunk.
  const auto next = [&](auto& message) {
    std::size_t size = 0;
    return take(sizeof size) && parse(size) && take(size) && parse(message);
  };

  if (!take(spool_mark.size())) return std::nullopt;
  wire::need(bytes == spool_mark);
  SpoolHead head;
  if (!next(head)) return std::nullopt;
  for (SpoolChunk chunk; next(chunk);) {
    check_chunk(chunk);
    visit(chunk);
  }
  return head;
}

std::optional<RecordedProcess> assemble_spool(const std::filesystem::path& file,
                                              const SpoolControl& control) {
  // Records come in no order, so the clock, the devices and the streams are read first.
  ProcessFacts facts;
  const std::optional<SpoolHead> head = read_spool(file, [&](SpoolChunk& chunk) { facts.add(chunk); });
  if (!head) return std::nullopt;
  const std::string name = fmt::format("{}:{}{}", head->program, head->pid,
                                       head->rank.empty() ? "" : " (rank " + head->rank + ')');

  joining::Records records;
  // Growing would hold two copies of the largest tables at once.
  records.trace.ops.reserve(facts.ops);
  records.calls.reserve(facts.calls);
  joining::CuptiTranslator translator(records, {.name = name, .pid = head->pid}, facts.clock, facts.contexts);
  facts.describe_hardware(records, translator);
  std::size_t chunks = 0;
  std::int64_t ops_read = 0;
  read_spool(file, [&](SpoolChunk& chunk) {
    if (++chunks > facts.chunks) return;
    ops_read += std::ssize(chunk.activity.ops);
    translator.add(chunk.activity);
  });
  joining::join(records);
  Trace trace =
      records.trace.ops.empty() ? Trace{.counters = records.trace.counters} : std::move(records.trace);
  check_total_time(trace);

  Provenance& provenance = trace.provenance;
  const std::time_t started = std::chrono::duration_cast<std::chrono::seconds>(control.unix_time).count();
  provenance.recorded_at = fmt::format("{:%FT%TZ}", fmt::gmtime(started));
  provenance.collector = control.detail == Detail::light ? "record-light" : "record";
  provenance.versions["cupti"] = head->cupti_version;
  provenance.host = head->host;
  provenance.origin = {.clock = head->boot, .zero = control.origin};
  provenance.evidence = {evidence::blocking_calls, evidence::event_waits, evidence::overheads};

  // One that saved nothing may only have counted the GPUs, but its file cannot show that.
  const bool cut_short = !facts.ended;
  trace.counters[counter::processes_cut_short] = cut_short ? 1 : 0;
  trace.counters[counter::processes_not_recorded] = facts.problem.empty() ? 0 : 1;
  if (cut_short) {
    provenance.partial =
        name + " was cut short (killed, or gone by exec or _exit), so its last moments are missing";
  } else if (!facts.problem.empty()) {
    provenance.partial = fmt::format("{} was not recorded to its end: {}", name, facts.problem);
  }
  return RecordedProcess{*head, std::move(trace), ops_read};
}

}  // namespace gpuwait
