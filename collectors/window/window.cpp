#include "collectors/window/window.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

// A process writes several times a second. One that has been silent for this long, and is not in /proc, is
// gone.
constexpr Nanos longest_silence = 1s;
// A job has been examined by this long after it was written.
constexpr Nanos examining_lag = 2s;
// Samples are kept for so long on either side of the GPU work.
constexpr Nanos sampled_margin = 1s;
// What a chunk takes beside its records.
constexpr std::int64_t chunk_overhead = 2048;

bool is_running(std::int64_t pid) {
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), status, '\0');
  const std::size_t name_end = status.rfind(") ");
  return name_end != std::string::npos && status[name_end + 2] != 'Z';
}

// Of the chunk's calls and ranges that began no longer than `furthest` before it was written.
Time earliest_start(const KeptChunk& kept, Nanos furthest) {
  Time earliest = kept.written;
  const auto reach_back = [&](const auto& records) {
    for (const auto& each : records) {
      if (const Time start = kept.on_host(each.start); kept.written - start <= furthest)
        earliest = std::min(earliest, start);
    }
  };
  reach_back(kept.chunk.activity.calls);
  reach_back(kept.chunk.activity.ranges);
  reach_back(kept.chunk.activity.open_ranges);
  return earliest;
}

}  // namespace

Time KeptChunk::on_host(Nanos time) const {
  return chunk.activity.clock.empty() ? written : written + (time - chunk.activity.clock.back().other);
}

bool WindowSnapshot::is_unheard(const ProcessSnapshot& process) const {
  return records_unwritten > 0 && process.latest && whole.end - process.latest->written > longest_silence / 2;
}

Window::Window(const SpoolFolder& folder, Nanos keep, std::int64_t most_bytes)
    : folder_(folder), clock_(folder.control().origin), keep_(keep), most_bytes_(most_bytes) {}

void Window::find_processes() {
  for (const std::filesystem::path& path : spools_in(folder_.path())) {
    if (processes_.contains(path)) continue;
    const std::optional<SpoolHead> head = read_spool_head(path);
    if (!head) continue;
    // A launcher can carry the environment to hosts that share the folder, but not the clock.
    if (std::hash<std::string>{}(head->boot) != folder_.control().boot) {
      std::filesystem::remove(path);  // which tells that process to stop
      ++folder_.control().processes_unwritten;
      continue;
    }
    const std::scoped_lock lock(mutex_);
    processes_[path] = {.known = {.head = *head}, .heard_at = clock_.now(), .is_seen = is_running(head->pid)};
  }
}

void Window::keep(Process& process, SpoolChunk chunk, std::int64_t bytes) {
  const auto kept =
      std::make_shared<KeptChunk>(KeptChunk{.written = clock_.now(), .bytes = bytes + chunk_overhead});
  if (!chunk.activity.clock.empty()) kept->written = chunk.activity.clock.back().host;
  kept->used.add(chunk.activity);
  const std::scoped_lock lock(mutex_);
  process.facts.take_from(chunk, kept->used);
  kept->chunk = std::move(chunk);
  kept->earliest = earliest_start(*kept, *folder_.control().hang_after + keep_);
  kept->number = ++chunks_;
  const Activity& activity = kept->chunk.activity;
  unwritten_told_ += kept->chunk.unwritten;
  dropped_ += activity.records_dropped;
  process.heard_at = clock_.now();
  process.known.latest = kept;
  if (kept->chunk.last)
    std::tie(process.known.state, process.is_fresh) = std::pair(ProcessSnapshot::State::ended, true);
  // A hang keeps the last ops back for long, so it is their own time that counts.
  if (kept->has_ops()) {
    process.known.has_worked = true;
    kept->work_end =
        std::min(kept->on_host(std::ranges::max(activity.ops, {}, &GpuActivity::end).end), kept->written);
    extent_.end = std::max(extent_.end, kept->work_end);
  }
  // An idle GPU's clock, or a loop that polls, must not push out the work before it.
  const bool is_long_after = extent_.end > Time{} && kept->written > extent_.end + keep_;
  const auto is_poll = [](const CallActivity& call) { return call.poll.queries > 0; };
  const std::int64_t idle = std::ssize(activity.sm_clocks) + std::ranges::count_if(activity.calls, is_poll);
  const bool has_news = kept->chunk.unwritten > 0 || kept->chunk.last;
  if (activity.records() == (is_long_after ? idle : 0) && !has_news) return;
  kept->has_only_ranges = activity.records() == idle + std::ssize(activity.ranges) && !has_news;
  process.chunks.push_back(kept);
  bytes_ += kept->bytes;
}

void Window::read_chunks(const std::string& path, Process& process) {
  // Looked at first, so that all that a vanished process wrote is read.
  const bool is_gone =
      clock_.now() - process.heard_at >= (process.is_seen ? longest_silence : 10 * longest_silence) &&
      !is_running(process.known.head.pid);
  const std::uint64_t first = process.next_chunk;
  // No more than this at a time, so that one that writes faster than it is read does not hold up the rest.
  for (std::int64_t read = 0; read < most_bytes_ / 4; ++process.next_chunk) {
    const std::string file = chunk_path(path, process.next_chunk);
    std::optional<SpoolChunk> chunk = read_chunk(file);
    if (!chunk) break;
    const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(file));
    std::filesystem::remove(file);
    folder_.control().bytes -= bytes;
    read += bytes;
    keep(process, std::move(*chunk), bytes);
  }
  if (!is_gone || process.next_chunk != first) return;
  const std::scoped_lock lock(mutex_);
  std::tie(process.known.state, process.is_fresh) = std::pair(ProcessSnapshot::State::vanished, true);
}

// `keep` before that moment, or the start of a job that was still open by then.
Time Window::kept_before(Time work_end) const {
  const Time recent = work_end - keep_;
  Time first = recent;
  for (const auto& [path, process] : processes_) {
    for (const auto& kept : process.chunks) {
      if (kept->written >= recent) first = std::min(first, kept->earliest);
    }
  }
  return first;
}

void Window::drop_old_chunks() {
  const std::scoped_lock lock(mutex_);
  // A pause can be a part of the job that follows it, which only the job before it shows. So the work before
  // a pause stays until the work after it has been examined, unless the pause was as long as a hang.
  const Time first =
      kept_before(std::max(examined_work_end_, extent_.end - *folder_.control().hang_after - examining_lag));
  while (true) {
    Process* oldest = nullptr;
    for (auto& [path, process] : processes_) {
      if (!process.chunks.empty() &&
          (oldest == nullptr || process.chunks.front()->written < oldest->chunks.front()->written))
        oldest = &process;
    }
    if (oldest == nullptr) break;
    const Time written = oldest->chunks.front()->written;
    if (written >= first && bytes_ <= (written >= examined_until_ ? 2 : 1) * most_bytes_) break;
    // What was launched after a chunk was written is in the later ones.
    extent_.start = std::max(extent_.start, written);
    bytes_ -= oldest->chunks.front()->bytes;
    oldest->chunks.pop_front();
  }
  std::erase_if(processes_, [&](const auto& each) {
    const auto& [path, process] = each;
    if (process.known.state == ProcessSnapshot::State::runs || !process.chunks.empty() || process.is_fresh)
      return false;
    std::filesystem::remove(path);
    std::filesystem::remove(chunk_path(path, process.next_chunk));
    return true;
  });
}

Nanos Window::sampled_reach() const { return keep_ + *folder_.control().hang_after; }

void Window::drop_unsampled_ranges() {
  const std::scoped_lock lock(mutex_);
  const Time latest_from = clock_.now() - sampled_reach();
  for (auto& [path, process] : processes_) {
    std::erase_if(process.chunks, [&](const auto& kept) {
      const bool goes = kept->has_only_ranges && kept->written > extent_.end + sampled_margin &&
                        kept->earliest < latest_from && kept->written < examined_until_;
      bytes_ -= goes ? kept->bytes : 0;
      return goes;
    });
  }
}

void Window::read() {
  if (!std::filesystem::exists(folder_.path())) return;
  find_processes();
  for (auto& [path, process] : processes_) {
    if (process.known.state == ProcessSnapshot::State::runs) read_chunks(path, process);
  }
  drop_unsampled_ranges();
  drop_old_chunks();
}

void Window::read_last() {
  for (auto& [path, process] : processes_) process.heard_at -= longest_silence;
  for (std::uint64_t before = chunks_ - 1;
       std::exchange(before, chunks_) != chunks_ && clock_.now() < folder_.control().until.load() + 10s;) {
    read();
    for (auto& [path, process] : processes_) process.heard_at -= longest_silence;
  }
}

WindowSnapshot Window::snapshot() const {
  const std::scoped_lock lock(mutex_);
  WindowSnapshot taken{
      .whole = {extent_.start, clock_.now()},
      .save_from = kept_before(extent_.end),
      .records_unwritten = std::max<std::int64_t>(folder_.control().records_unwritten - unwritten_told_, 0),
      .processes_unwritten = folder_.control().processes_unwritten};
  for (auto& [path, process] : processes_) {
    ProcessSnapshot& added = taken.processes.emplace_back(process.known);
    added.may_be_gone =
        added.state == ProcessSnapshot::State::runs && process.is_seen && !is_running(added.head.pid);
    added.chunks.assign(process.chunks.begin(), process.chunks.end());
    LastingFacts::Used used;
    for (const auto& kept : process.chunks) {
      used.streams.insert(kept->used.streams.begin(), kept->used.streams.end());
      used.graphs.insert(kept->used.graphs.begin(), kept->used.graphs.end());
    }
    added.facts = process.facts.needed_for(used);
    process.is_fresh = false;
  }
  return taken;
}

void Window::note_examination(Time began) {
  const std::scoped_lock lock(mutex_);
  examined_until_ = began - examining_lag;
  for (const auto& [path, process] : processes_) {
    for (const auto& kept : process.chunks) {
      if (kept->written <= examined_until_) examined_work_end_ = std::max(examined_work_end_, kept->work_end);
    }
  }
}

std::vector<Interval> Window::sampled_stretches() const {
  const std::scoped_lock lock(mutex_);
  return {
      {std::max(extent_.start, extent_.end - sampled_reach() - sampled_margin), extent_.end + sampled_margin},
      {clock_.now() - sampled_reach() - examining_lag - sampled_margin, Time::max()}};
}

std::int64_t Window::records_lost() const {
  const std::scoped_lock lock(mutex_);
  return dropped_ + folder_.control().records_unwritten;
}

}  // namespace gpuwait
