#pragma once

// What recorded processes leave in a spool folder. Each appends to a file of its own: spool_mark, a
// SpoolHead, then SpoolChunks, each after its length. Under a watcher each chunk has a file of its own
// instead, which the watcher removes once it has read it. Only the version that wrote a spool reads it.

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "collectors/spool/activity.hpp"
#include "trace/device.hpp"

namespace gpuwait {

inline constexpr const char* spool_variable = "GPUWAIT_SPOOL";  // names the folder
inline constexpr std::string_view spool_mark = "gpuwait spool 7\n";
inline constexpr const char* spool_prefix = "process-";
inline constexpr const char* control_name = "control";

// The threads that have used CUDA, in the order in which they began to. The recorder samples them.
class ThreadList {
 public:
  struct Entry {
    std::int32_t pid = 0;
    std::int32_t thread = 0;  // 0 for a process that is starting CUDA
  };

  void add(Entry entry) { slots_.at(added_++ % slots_.size()) = entry; }
  // The entries that have not been taken yet. Only one thread may call it.
  std::vector<Entry> take();

 private:
  std::atomic<std::size_t> added_;
  std::size_t taken_ = 0;
  std::array<std::atomic<Entry>, 1024> slots_;
  static_assert(std::atomic<Entry>::is_always_lock_free);
};

// Mapped by the recorder and by every recorded process. It is on the disk before they start, so that they
// can still report a loss when the disk is full.
struct SpoolControl {
  Nanos origin{};        // of the trace's clock
  Nanos unix_time{};     // at the origin
  std::size_t boot = 0;  // a hash of the recorder's SpoolHead::boot
  Detail detail = Detail::full;
  bool whole_graphs = false;  // their nodes are not traced
  Time from;                  // tracing starts
  std::atomic<Time> until;    // and stops
  std::atomic<std::int64_t> records_unwritten;
  std::atomic<std::int64_t> processes_unwritten;
  std::atomic<std::int64_t> ops;         // written so far
  std::atomic<std::int64_t> unfinished;  // processes that have not written their last chunk
  std::int64_t most_bytes = 0;           // at which a recording ends, and a watched process drops its records
  std::atomic<std::int64_t> bytes;       // that the chunks take
  ThreadList threads;

  // Set only by a watcher: work that has not ended after this long is reported as it is.
  std::optional<Nanos> hang_after;
  // Another terminal raises the first to ask for a save. The watcher writes the path, if it could save, and
  // then raises the second to match.
  std::atomic<std::int64_t> saves_asked;
  std::atomic<std::int64_t> saves_answered;
  std::array<char, 4096> answer;

  [[nodiscard]] bool is_watched() const { return hang_after.has_value(); }
  [[nodiscard]] bool is_full() const { return bytes >= most_bytes; }

  struct Unmap {
    void operator()(const SpoolControl* control) const;
  };
  using Mapped = std::unique_ptr<SpoolControl, Unmap>;
  // Null if the folder has none that this user can write to.
  static Mapped map(const std::filesystem::path& folder);
  using Viewed = std::unique_ptr<const SpoolControl, Unmap>;
  // Null if it has none that this user can read.
  static Viewed view(const std::filesystem::path& folder);
};

// Whether the recorder or watcher that made the folder still runs. It holds a lock on the control file.
bool is_attended(const std::filesystem::path& folder);

// Of a watched process's nth chunk.
inline std::string chunk_path(const std::string& head_path, std::uint64_t number) {
  return head_path + '.' + std::to_string(number);
}

struct SpoolHead {
  std::int64_t pid = 0;
  std::string program;
  std::string rank;  // empty if no launcher gave it one
  std::string world_size;
  std::string host;
  std::string boot;
  std::string cupti_version;

  // Of the calling process.
  static SpoolHead here();

  static auto fields(auto& self) {
    return std::tie(self.pid, self.program, self.rank, self.world_size, self.host, self.boot,
                    self.cupti_version);
  }
};

// A GPU as the process's driver describes it.
struct SpoolDevice {
  int ordinal = 0;
  std::array<char, 16> uuid{};
  std::array<char, 256> name{};
  DeviceLimits limits;
  bool mps = false;
  int cuda_version = 0;
};

struct SpoolChunk {
  Activity activity;
  std::vector<SpoolDevice> devices;
  std::string problem;  // why the process is not recorded from here on
  bool last = false;
  bool has_failed = false;       // of the last: the process exits with a status other than 0
  bool has_page_faults = false;  // they are being traced
  std::int64_t unwritten = 0;    // the records of a watched process that were lost since its last chunk

  static auto fields(auto& self) {
    return std::tie(self.activity, self.devices, self.problem, self.last, self.has_failed,
                    self.has_page_faults, self.unwritten);
  }
};

// The bytes with which a process's file begins, and those that a chunk adds.
std::string spool_start(const SpoolHead& head);
std::string spool_frame(const SpoolChunk& chunk);

// Appends to one process's file. What cannot be written is counted in the control.
class SpoolWriter {
 public:
  SpoolWriter(const std::filesystem::path& folder, SpoolControl& control, const SpoolHead& head);

  void append(const SpoolChunk& chunk);
  // Whether the recorder has removed the file, or the watcher is gone.
  [[nodiscard]] bool is_abandoned() const;

 private:
  bool put(const std::string& bytes);
  bool put_apart(const SpoolChunk& chunk);
  bool put_for_watcher(const SpoolChunk& chunk);

  SpoolControl* control_;
  std::string path_;
  std::size_t size_ = 0;
  std::uint64_t chunks_ = 0;
  std::optional<SpoolChunk> owed_;  // what later records need of the chunks that were lost
};

}  // namespace gpuwait
