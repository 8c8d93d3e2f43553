#include "watch/hangs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "text/units.hpp"
#include "trace/call_names.hpp"
#include "watch/thread_doings.hpp"

namespace gpuwait {
namespace {

// The ops of one stream that have not ended.
struct StuckStream {
  const KeptChunk* kept = nullptr;
  const GpuActivity* first = nullptr;
  std::int64_t ops = 0;
  Time since = Time::min();              // when the first had been launched, and the one before it had ended
  std::uint32_t last_ended = 0;          // the correlation of that one
  const LinkActivity* awaits = nullptr;  // the record of an event that it was made to wait for
  std::string held_by;                   // a call that holds the stream
};

bool is_between(std::uint32_t first, std::uint32_t correlation, std::uint32_t last) {
  return static_cast<std::int32_t>(last - correlation) > 0 &&
         (first == 0 || static_cast<std::int32_t>(correlation - first) > 0);
}

// What the calls between a stream's last op that ended and its first that did not have put in its way.
void find_holds(const ProcessSnapshot& process, std::map<std::uint32_t, StuckStream>& streams) {
  std::map<std::uint32_t, const LinkActivity*> links;
  for (const auto& kept : process.chunks) {
    for (const LinkActivity& link : kept->chunk.activity.links) links[link.correlation] = &link;
  }
  for (const auto& kept : process.chunks) {
    const Activity& activity = kept->chunk.activity;
    for (const CallActivity& call : activity.calls) {
      const auto link = links.find(call.correlation);
      const auto stream = link != links.end() && link->second->stream
                              ? streams.find(link->second->stream->stream)
                              : streams.end();
      if (stream == streams.end() ||
          !is_between(stream->second.last_ended, call.correlation, stream->second.first->correlation))
        continue;
      const std::optional<CallKind> kind = kind_of_call(activity.names.at(call.name));
      if (kind && holds_its_stream(*kind)) stream->second.held_by = activity.names[call.name];
      const auto record =
          kind == CallKind::stream_wait ? links.find(link->second->event.value_or(0)) : links.end();
      if (record == links.end() || !record->second->stream) continue;
      // An event that was recorded before all that is stuck there has been reached.
      const auto other = streams.find(record->second->stream->stream);
      if (other != streams.end() && is_between(0, other->second.first->correlation, record->first))
        stream->second.awaits = record->second;
    }
  }
}

std::map<std::uint32_t, StuckStream> stuck_streams(const ProcessSnapshot& process,
                                                   std::uint64_t after_chunk) {
  std::map<std::uint32_t, StuckStream> streams;
  for (const auto& kept : process.chunks) {
    for (const GpuActivity& op : kept->number > after_chunk ? std::span(kept->chunk.activity.unfinished)
                                                            : std::span<const GpuActivity>()) {
      StuckStream& stream = streams[op.stream.stream];
      if (stream.ops++ == 0 || is_between(0, op.correlation, stream.first->correlation))
        std::tie(stream.kept, stream.first) = std::pair(kept.get(), &op);
    }
  }
  if (streams.empty()) return streams;
  for (const auto& kept : process.chunks) {
    for (const GpuActivity& op : kept->chunk.activity.ops) {
      const auto stream = streams.find(op.stream.stream);
      if (stream == streams.end() || kept->on_host(op.end) < stream->second.since) continue;
      std::tie(stream->second.since, stream->second.last_ended) =
          std::pair(kept->on_host(op.end), op.correlation);
    }
  }
  for (auto& [number, stream] : streams) {
    for (const CallActivity& call : stream.kept->chunk.activity.calls) {
      if (call.correlation == stream.first->correlation)
        stream.since = std::max(stream.since, stream.kept->on_host(call.end));
    }
    if (stream.since == Time::min()) stream.since = stream.kept->written;
  }
  find_holds(process, streams);
  return streams;
}

std::string op_name_of(const StuckStream& stream) {
  return short_name(stream.kept->chunk.activity.names.at(stream.first->name));
}

std::string stream_sentence(std::uint32_t number, const StuckStream& stream, const std::string& of_process) {
  std::string state = "has not ended";
  if (!stream.held_by.empty()) state = "is queued behind " + stream.held_by;
  if (stream.awaits != nullptr)
    state = fmt::format("waits for an event of stream {}", stream.awaits->stream->stream);
  return fmt::format("Stream {}{}: {} {}, after {}{}.", number, of_process, op_name_of(stream), state,
                     format_time(stream.kept->written - stream.since),
                     stream.ops > 1 ? fmt::format(", with {} behind it", counted(stream.ops - 1, "op")) : "");
}

bool has_called_cuda(const ProcessSnapshot& process, std::uint32_t thread, Time since) {
  return std::ranges::any_of(process.chunks, [&](const auto& kept) {
    return kept->written >= since &&
           std::ranges::any_of(kept->chunk.activity.calls, [&](const CallActivity& call) {
             return call.thread == thread && call.poll.queries == 0 && kept->on_host(call.end) >= since;
           });
  });
}

// Until a job has ended, any range will do in which the GPU work has stopped. Later it must be a job, or be
// around jobs and far older than its kind has been.
bool can_hang(const RangeNames& names, const std::string& range, Nanos age, bool has_work_stopped) {
  if (job_name_of(range, names.jobs()) != nullptr) return true;
  const std::optional<Nanos> longest = names.longest_around_jobs(range);
  return has_work_stopped && (names.jobs().empty() || (longest && age > 2 * *longest));
}

// Each with its age.
std::vector<std::pair<RangeActivity, Nanos>> hung_ranges(const WindowSnapshot& snapshot,
                                                         const ProcessSnapshot& process,
                                                         const RangeNames& names, Nanos after) {
  std::vector<std::pair<RangeActivity, Nanos>> hung;
  if (!process.is_alive()) return hung;
  const Time last_work = last_work_of(process);
  const Time now = snapshot.is_unheard(process) ? process.latest->written : snapshot.whole.end;
  const Activity& latest = process.latest->chunk.activity;
  for (const RangeActivity& range : latest.open_ranges) {
    const std::string& name = latest.names.at(range.name);
    const Time opened = process.latest->on_host(range.start);
    const Nanos age = now - opened;
    const bool has_stopped = last_work >= opened && now - last_work >= after;
    if (age < after || !can_hang(names, name, age, has_stopped)) continue;
    if (!names.is_rare(name) || !has_called_cuda(process, range.thread, now - after / 2))
      hung.emplace_back(range, age);
  }
  return hung;
}

}  // namespace

Time last_work_of(const ProcessSnapshot& process) {
  Time last = Time::min();
  for (const auto& kept : process.chunks) last = kept->has_ops() ? kept->written : last;
  return last;
}

std::optional<Hang> HangFinder::find(const WindowSnapshot& snapshot, const RangeNames& names) {
  Hang hang;
  std::uint64_t last_chunk = last_chunk_;
  std::set<std::tuple<std::int64_t, std::uint32_t, Nanos>> open;
  for (const ProcessSnapshot& process : snapshot.processes) {
    if (!process.latest) continue;
    last_chunk = std::max(last_chunk, process.latest->number);
    const std::string of_process = in_process(snapshot, process);
    for (const auto& [number, stream] : stuck_streams(process, last_chunk_)) {
      hang.waits.push_back(stream_sentence(number, stream, of_process));
      // The process looks when its oldest records have waited that long, and the op can be a little younger.
      const Nanos age = stream.kept->written - stream.since;
      if (age >= after_ / 2 && (hang.what.empty() || stream.awaits == nullptr))
        hang.what =
            fmt::format("{}{} has not ended after {}", op_name_of(stream), of_process, format_time(age));
    }
    for (const auto& [range, age] : hung_ranges(snapshot, process, names, after_)) {
      const std::tuple key(process.head.pid, range.thread, range.start);
      open.insert(key);
      if (told_.contains(key)) continue;
      const std::string& name = process.latest->chunk.activity.names.at(range.name);
      if (const std::string* job = job_name_of(name, names.jobs())) hang.job_name = *job;
      if (hang.what.empty())
        hang.what =
            fmt::format("{}{} has not ended after {}", short_name(name), of_process, format_time(age));
    }
  }
  last_chunk_ = last_chunk;
  told_ = std::move(open);
  return hang.what.empty() ? std::nullopt : std::optional(hang);
}

}  // namespace gpuwait
