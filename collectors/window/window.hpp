#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "collectors/record/spool_folder.hpp"
#include "collectors/window/lasting_facts.hpp"

namespace gpuwait {

// A chunk as the watcher keeps it. It never changes, so that snapshots can share it.
struct KeptChunk {
  SpoolChunk chunk;
  LastingFacts::Used used;
  Time written;
  Time earliest;             // of the calls and ranges that it tells of, as far as they can belong to a job
  Time work_end;             // of its last op, if it has any
  std::uint64_t number = 0;  // counts the chunks of all processes, in the order of their arrival
  std::int64_t bytes = 0;
  bool has_only_ranges = false;  // beside an idle GPU's clock and polls

  // For a time on CUPTI's clock that is not far from its own.
  [[nodiscard]] Time on_host(Nanos time) const;
  [[nodiscard]] bool has_ops() const { return !chunk.activity.ops.empty(); }
};

// One process's part of a snapshot.
struct ProcessSnapshot {
  enum class State : std::uint8_t { runs, ended, vanished };  // it vanishes if it leaves no last chunk

  SpoolHead head;
  State state = State::runs;
  SpoolChunk facts;
  std::vector<std::shared_ptr<const KeptChunk>> chunks;
  std::shared_ptr<const KeptChunk> latest;  // it may have nothing but the ranges that are open
  bool may_be_gone = false;                 // it has left /proc, and its last chunk has not been read yet
  bool has_worked = false;                  // on the GPU, at any time

  [[nodiscard]] bool is_alive() const { return state == State::runs && !may_be_gone; }
};

// What the window held at one moment.
struct WindowSnapshot {
  Interval whole;  // all that was launched in this time is here, but for what was still on its way
  Time save_from;  // a save holds the work from here on; the rest is only there to be examined
  std::vector<ProcessSnapshot> processes;
  std::int64_t records_unwritten = 0;  // lately, and not told in any chunk yet
  std::int64_t processes_unwritten = 0;

  // Whether its chunks may be getting lost, so that what is known of it is old.
  [[nodiscard]] bool is_unheard(const ProcessSnapshot& process) const;
  // The work that was launched from `from` on, on one timeline.
  [[nodiscard]] Trace trace(Time from, const SpoolControl& control,
                            const host::SampledProcesses& sampled) const;
};

// The last stretch of what watched processes write to a spool folder. It is measured back from the latest GPU
// work that has been examined, so that what came before a long silence stays, and a late examination misses
// nothing. One thread reads, and any may take snapshots.
class Window {
 public:
  // The folder must outlive it. It keeps more than `keep` for a job that is longer, unless that counts as
  // hung.
  Window(const SpoolFolder& folder, Nanos keep, std::int64_t most_bytes);

  // Takes what has been written off the disk.
  void read();
  // Likewise, once nothing more can come.
  void read_last();
  // What has not been examined may take twice the bytes, so that none is missed while a save is written.
  void note_examination(Time began);

  [[nodiscard]] WindowSnapshot snapshot() const;
  // What the threads' samples are needed for: the time around the last GPU work, and the latest. Ranges that
  // lie between the two are dropped, since without samples a sleep in them would pass for host code.
  [[nodiscard]] std::vector<Interval> sampled_stretches() const;
  [[nodiscard]] std::int64_t records_lost() const;

 private:
  struct Process {
    ProcessSnapshot known;  // without facts and chunks
    LastingFacts facts;
    std::deque<std::shared_ptr<const KeptChunk>> chunks;
    std::uint64_t next_chunk = 0;
    Time heard_at;
    bool is_seen = false;  // in /proc. One in a container of its own is not
    bool is_fresh = true;  // no snapshot has shown it in its present state
  };

  void find_processes();
  void read_chunks(const std::string& path, Process& process);
  void keep(Process& process, SpoolChunk chunk, std::int64_t bytes);
  [[nodiscard]] Time kept_before(Time work_end) const;
  [[nodiscard]] Nanos sampled_reach() const;
  void drop_old_chunks();
  void drop_unsampled_ranges();

  const SpoolFolder& folder_;
  HostClock clock_;
  Nanos keep_;
  std::int64_t most_bytes_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Process> processes_;  // by the path of its head
  Interval extent_;
  Time examined_until_;
  Time examined_work_end_;
  std::int64_t bytes_ = 0;
  std::uint64_t chunks_ = 0;
  std::int64_t unwritten_told_ = 0;
  std::int64_t dropped_ = 0;
};

}  // namespace gpuwait
