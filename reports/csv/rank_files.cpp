#include "reports/csv/rank_files.hpp"

#include "analysis/path/job_graph.hpp"
#include "analysis/ranks/collectives.hpp"
#include "reports/csv/csv_writer.hpp"
#include "reports/job_shares.hpp"

namespace gpuwait {
namespace {

// `collective` is null for a kernel that is in none.
void write_part(CsvWriter& csv, const Numbering& numbers, const CollectivePart& part,
                const Collective* collective, std::int64_t id) {
  const Collectives& collectives = numbers.report->analysis->collectives();
  const std::vector<Participant>& participants = collectives.participants().all;
  const CollectiveWait* wait = collectives.wait_of(*part.op);
  const auto if_matched = [&](std::int64_t value) {
    return collective == nullptr ? std::nullopt : std::optional(value);
  };
  csv.integer(if_matched(id))
      .text(*part.symbol)
      .text(part.group == nullptr ? "" : *part.group)
      .integer(collectives.rank_of(*participants[part.participant].process)
                   ? std::optional(collectives.rank_of(part))
                   : std::nullopt)
      .integer(numbers.of(numbers.report->trace().ops.id_of(*part.op)))
      .time(part.ran().start)
      .time(part.ran().end)
      .nanos(wait == nullptr ? std::nullopt : std::optional(wait->last - part.ran().start))
      .nanos(wait == nullptr || !wait->is_whole ? std::nullopt : std::optional(part.ran().end - wait->last))
      .integer(if_matched(collective == nullptr ? 0 : collectives.rank_of(collective->last())))
      .integer(if_matched(collective == nullptr ? 0 : participants[collective->culprit].rank))
      .integer(part.messages.size() == 1 ? part.messages[0].bytes.optional() : std::nullopt)
      .text(numbers.report->path)
      .end_row();
}

void write_steps(CsvWriter& csv, const Numbering& numbers, const JobSet& set) {
  const Analysis& analysis = *numbers.report->analysis;
  const Trace& trace = analysis.trace();
  const Collectives& collectives = analysis.collectives();
  std::map<const Process*, const Participant*> participants;
  for (const Participant& each : collectives.participants().all) participants.emplace(each.process, &each);
  std::map<ProcessId, std::int64_t> steps;
  for_each_job_graph(analysis, set, [&](const TimedJob& job, const JobGraph& graph) {
    const auto found = participants.find(&trace.processes[job.thread.process]);
    if (found == participants.end()) return;
    const auto& [process, participant] = *found;
    std::map<Reason, Nanos> times;
    for (const Segment& segment : path_of(job, graph)) times[segment.reason] += segment.when.length();
    const RankOrigin origin = process->origin.value_or(
        RankOrigin{trace.provenance.host.value_or(""), participant->device->ordinal});
    csv.text(numbers.report->path)
        .text(set.name)
        .integer(participant->rank)
        .text(origin.host)
        .integer(origin.gpu)
        .text(process->name)
        .nanos(origin.clock_error)
        .integer(steps[job.thread.process]++)
        .integer(numbers.of(job.id))
        .time(job.time.start)
        .nanos(job.job_time())
        .nanos(times[Reason::straggler])
        .nanos(times[Reason::transfer])
        .nanos(own_lateness(collectives, job))
        .integer(job.is_start_up)
        .end_row();
  });
}

}  // namespace

void write_collectives_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv(out);
  for (const char* column : {"collective_id", "name", "group", "rank", "op_id", "start_ns", "end_ns",
                             "wait_ns", "transfer_ns", "last_rank", "root_rank", "bytes", "trace"})
    csv.text(column);
  csv.end_row();
  std::int64_t id = 0;
  for (const Numbering& numbers : number_reports(reports)) {
    const Collectives& collectives = numbers.report->analysis->collectives();
    for (const Collective& each : collectives.all()) {
      for (const CollectivePart* part : each.parts) write_part(csv, numbers, *part, &each, id);
      ++id;
    }
    for (const CollectivePart& part : collectives.participants().parts) {
      if (collectives.wait_of(*part.op) == nullptr) write_part(csv, numbers, part, nullptr, id);
    }
  }
}

void write_ranks_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv(out);
  for (const char* column :
       {"trace", "range", "rank", "host", "gpu", "process", "clock_error_ns", "step", "job", "start_ns",
        "job_time_ns", "straggler_ns", "transfer_ns", "late_ns", "start_up"})
    csv.text(column);
  csv.end_row();
  for (const Numbering& numbers : number_reports(reports)) {
    if (!numbers.report->analysis->collectives().has_several_ranks()) continue;
    for (const JobSet& set : numbers.report->analysis->jobs()) write_steps(csv, numbers, set);
  }
}

}  // namespace gpuwait
