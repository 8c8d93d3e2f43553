#pragma once

#include <filesystem>
#include <functional>
#include <future>
#include <optional>

#include "trace/trace.hpp"

namespace gpuwait {

// What a save is for, the least important first.
// A worker that ends abruptly may only have been stopped by its pool.
enum class Trigger : std::uint8_t { worker, slow, crash, hang, request };
inline constexpr auto trigger_names =
    std::to_array<std::string_view>({"worker", "slow", "crash", "hang", "request"});

enum class Skipped : std::uint8_t { rate, size, error };
inline constexpr auto skipped_names = std::to_array<std::string_view>({"rate", "size", "error"});

struct SaveLimits {
  Nanos every{};  // between two, once the first few are used up
  std::int64_t bytes = 0;
};

// A watcher's saves. It saves so often at most, and keeps the worst of all that are in the folder. A file's
// name says how bad it is. One is written at a time, and a large one while the examination goes on.
class Saves {
 public:
  struct Wanted {
    Trigger trigger = Trigger::slow;
    Nanos job_time{};
    std::vector<std::string> lines;  // the first says why
    std::function<Trace()> trace;

    [[nodiscard]] auto severity() const { return std::pair(trigger, job_time); }
  };
  using Say = std::function<void(const std::string&)>;

  Saves(std::filesystem::path folder, SaveLimits limits, Say say)
      : folder_(std::move(folder)), limits_(limits), say_(std::move(say)) {}

  // Whether one of this severity would be saved now, or be the one that waits for its turn.
  [[nodiscard]] bool would_take(Trigger trigger, Nanos job_time, Time now) const;
  // A request and the crash never wait. Hangs have a rate of their own, since slow jobs often come before
  // one.
  [[nodiscard]] bool must_wait(Trigger trigger, Time now) const;
  // Saves it, unless the rate forbids; then the worst waits for its turn.
  // Returns the path of a request that was saved.
  std::optional<std::filesystem::path> add(Wanted wanted, Time now);
  void skip_for_rate() { ++skipped_[index_of(Skipped::rate)]; }
  void skip_for_error(const std::string& line, const std::exception& error);
  // Saves the one that waits, if its turn has come or `is_last`, and tells of one that has been written.
  void catch_up(Time now, bool is_last);

  [[nodiscard]] const auto& saved() const { return saved_; }      // by Trigger
  [[nodiscard]] const auto& skipped() const { return skipped_; }  // by Skipped
  // Of its own, those that are still there.
  [[nodiscard]] std::size_t files() const;

 private:
  struct Writing {
    Trigger trigger;
    std::vector<std::string> lines;
    std::filesystem::path path;
    std::chrono::steady_clock::time_point awaited_until;
    std::future<void> done;
  };

  [[nodiscard]] bool is_busy() const;
  void take_turn(Wanted wanted, Time now);
  void begin_writing(Wanted wanted);
  // Returns the path if it was saved.
  std::optional<std::filesystem::path> finish_writing();
  // Returns whether the newest is still there.
  bool make_room(const std::filesystem::path& newest);

  std::filesystem::path folder_;
  SaveLimits limits_;
  Say say_;
  Time paid_until_;  // each save moves it on by `every`
  Time hangs_paid_until_;
  std::optional<Wanted> waiting_;
  std::optional<Writing> writing_;
  std::vector<std::filesystem::path> own_;
  std::uint64_t written_ = 0;
  std::array<std::int64_t, trigger_names.size()> saved_{};
  std::array<std::int64_t, skipped_names.size()> skipped_{};
};

}  // namespace gpuwait
