#include <algorithm>

#include "collectors/join/samples.hpp"
#include "collectors/window/window.hpp"
#include "trace/mid_run.hpp"

namespace gpuwait {
namespace {

// A process's chunks from a moment on, without what was launched before it.
class ChunksFrom {
 public:
  ChunksFrom(const ProcessSnapshot& process, Time from)
      : chunks_(std::ranges::lower_bound(process.chunks, from, {},
                                         [](const auto& kept) { return kept->written; }),
                process.chunks.end()),
        facts_(process.facts),
        from_(from) {
    Time first = Time::max();
    for (const auto& kept : chunks_) {
      for (const CallActivity& call : kept->chunk.activity.calls) {
        if (const Time start = kept->on_host(call.start); start >= from && start < first)
          std::tie(first, first_call_) = std::pair(start, call.correlation);
      }
    }
    // The SM clock is reported only when it changes.
    for (const auto& kept : std::span(process.chunks).first(process.chunks.size() - chunks_.size()))
      std::ranges::copy(kept->chunk.activity.sm_clocks, std::back_inserter(facts_.activity.sm_clocks));
  }

  void operator()(const ChunkVisitor& visit) const {
    visit(facts_);
    for (const auto& kept : chunks_) {
      // Correlations start again from zero after some hours.
      const auto is_earlier = [&](const auto& record) {
        return !first_call_ || static_cast<std::int32_t>(record.correlation - *first_call_) < 0;
      };
      const auto is_early = [&](const auto& record) { return kept->on_host(record.start) < from_; };
      const auto is_early_op = [&](const GpuActivity& op) {
        return op.is_migration ? is_early(op) : is_earlier(op);
      };
      const Activity& whole = kept->chunk.activity;
      if (std::ranges::none_of(whole.ops, is_early_op) && std::ranges::none_of(whole.calls, is_earlier) &&
          std::ranges::none_of(whole.ranges, is_early)) {
        visit(kept->chunk);
        continue;
      }
      SpoolChunk cut = kept->chunk;
      std::erase_if(cut.activity.ops, is_early_op);
      std::erase_if(cut.activity.calls, is_earlier);
      std::erase_if(cut.activity.ranges, is_early);
      std::erase_if(cut.activity.overheads, is_early);
      std::erase_if(cut.activity.messages,
                    [&](const MessageActivity& each) { return kept->on_host(each.time) < from_; });
      visit(cut);
    }
  }

  [[nodiscard]] std::int64_t unwritten() const {
    std::int64_t sum = 0;
    for (const auto& kept : chunks_) sum += kept->chunk.unwritten;
    return sum;
  }
  [[nodiscard]] bool lacks_unfinished_ops() const {
    return std::ranges::any_of(chunks_,
                               [](const auto& kept) { return !kept->chunk.activity.unfinished.empty(); });
  }
  [[nodiscard]] bool empty() const { return chunks_.empty(); }

 private:
  std::span<const std::shared_ptr<const KeptChunk>> chunks_;
  SpoolChunk facts_;
  Time from_;
  std::optional<std::uint32_t> first_call_;
};

}  // namespace

Trace WindowSnapshot::trace(Time from, const SpoolControl& control,
                            const host::SampledProcesses& sampled) const {
  Recording recording;
  std::int64_t unwritten = records_unwritten;
  for (const ProcessSnapshot& process : processes) {
    const ChunksFrom chunks(process, std::max(from, whole.start));
    unwritten += chunks.unwritten();
    if (chunks.empty()) continue;
    if (chunks.lacks_unfinished_ops())
      recording.losses.provenance.partial =
          "it lacks the ops that were still running when gpuwait looked for a hang, so the GPU seems idle in "
          "their time";
    RecordedProcess& added = recording.processes.emplace_back(
        assemble_process(process.head, control, std::cref(chunks),
                         {.has_worked = process.has_worked, .goes_on = process.is_alive()}));
    for (auto [each, end] = sampled.equal_range(process.head.pid); each != end; ++each)
      add_samples(added.trace, each->second);
  }
  recording.losses.counters[counter::records_unwritten] = unwritten;
  recording.losses.counters[counter::processes_not_recorded] = processes_unwritten;
  if (unwritten > 0 || processes_unwritten > 0)
    recording.losses.provenance.partial =
        "records were lost, because the disk was full or the watcher fell behind";
  Trace trace = std::move(recording).merge_all();
  if (std::max(from, whole.start) > Time{}) trace.provenance.evidence.insert(begins_in_mid_run);
  return trace;
}

}  // namespace gpuwait
