#include "watch/saves.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "os/output_files.hpp"
#include "text/units.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

constexpr int saves_in_a_burst = 5;
constexpr std::chrono::seconds longest_wait_for_a_write{1};

struct SavedFile {
  std::size_t trigger = 0;
  std::int64_t milliseconds = 0;
  std::filesystem::file_time_type written;
  std::filesystem::path path;
  std::int64_t bytes = 0;

  auto operator<=>(const SavedFile&) const = default;
};

// The mildest first, and of equal ones the oldest. A file that has been renamed is none of them.
std::vector<SavedFile> saves_in(const std::filesystem::path& folder) {
  static const RE2 pattern(R"(([a-z]+)-(?:(\d{1,15})ms-)?\d{8}-\d{6}-\d+_*-\d+\.gpuwait)");
  std::vector<SavedFile> files;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    std::string trigger;
    std::string time;
    if (!RE2::FullMatch(entry.path().filename().string(), pattern, &trigger, &time)) continue;
    const auto kind =
        static_cast<std::size_t>(std::ranges::find(trigger_names, trigger) - trigger_names.begin());
    std::error_code gone;
    const SavedFile file{kind, time.empty() ? 0 : std::stoll(time), entry.last_write_time(gone), entry,
                         static_cast<std::int64_t>(entry.file_size(gone))};
    if (!gone && kind < trigger_names.size()) files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

bool Saves::is_busy() const {
  return writing_ && writing_->done.wait_until(writing_->awaited_until) != std::future_status::ready;
}

bool Saves::must_wait(Trigger trigger, Time now) const {
  if (trigger == Trigger::request || trigger == Trigger::crash) return false;
  const bool is_hang = trigger == Trigger::hang;
  const Time paid_until = is_hang ? hangs_paid_until_ : paid_until_;
  return paid_until - now > (saves_in_a_burst - 1) * limits_.every || (!is_hang && is_busy());
}

void Saves::take_turn(Wanted wanted, Time now) {
  Time& paid_until = wanted.trigger == Trigger::hang ? hangs_paid_until_ : paid_until_;
  paid_until = std::max(paid_until, now) + limits_.every;
  begin_writing(std::move(wanted));
}

bool Saves::would_take(Trigger trigger, Nanos job_time, Time now) const {
  return !must_wait(trigger, now) || !waiting_ || std::pair(trigger, job_time) > waiting_->severity();
}

std::optional<std::filesystem::path> Saves::add(Wanted wanted, Time now) {
  if (wanted.trigger == Trigger::request) {
    begin_writing(std::move(wanted));
    return finish_writing();
  }
  if (!must_wait(wanted.trigger, now) && (!waiting_ || wanted.trigger > Trigger::slow)) {
    take_turn(std::move(wanted), now);
    return std::nullopt;
  }
  if (waiting_) skip_for_rate();
  if (!waiting_ || wanted.severity() > waiting_->severity()) waiting_ = std::move(wanted);
  return std::nullopt;
}

void Saves::skip_for_error(const std::string& line, const std::exception& error) {
  ++skipped_[index_of(Skipped::error)];
  say_(line + " Not saved: " + error.what());
}

void Saves::catch_up(Time now, bool is_last) {
  if (waiting_ && (is_last || !must_wait(waiting_->trigger, now)))
    take_turn(*std::exchange(waiting_, std::nullopt), now);
  if (is_last || !is_busy()) finish_writing();
}

std::size_t Saves::files() const {
  return std::ranges::count_if(
      own_, [](const std::filesystem::path& path) { return std::filesystem::exists(path); });
}

bool Saves::make_room(const std::filesystem::path& newest) {
  const std::vector<SavedFile> files = saves_in(folder_);
  std::int64_t bytes = 0;
  for (const SavedFile& file : files) bytes += file.bytes;
  std::vector<std::filesystem::path> going;
  for (auto file = files.begin(); bytes > limits_.bytes; bytes -= file++->bytes) going.push_back(file->path);
  // No other goes in vain.
  const bool newest_goes = std::ranges::count(going, newest) > 0;
  for (const std::filesystem::path& path : newest_goes ? std::vector{newest} : going) {
    std::filesystem::remove(path);
    ++skipped_[index_of(Skipped::size)];
  }
  own_.push_back(newest);
  std::erase_if(own_, [](const std::filesystem::path& path) { return !std::filesystem::exists(path); });
  return !newest_goes;
}

void Saves::begin_writing(Wanted wanted) {
  finish_writing();
  std::string stem(trigger_names.at(index_of(wanted.trigger)));
  if (wanted.trigger == Trigger::slow)
    stem += fmt::format("-{}ms", wanted.job_time / std::chrono::milliseconds(1));
  const std::filesystem::path path = folder_ / new_output_name(stem, fmt::format("-{}.gpuwait", ++written_));
  writing_ = {wanted.trigger, std::move(wanted.lines), path,
              std::chrono::steady_clock::now() + longest_wait_for_a_write,
              std::async(std::launch::async,
                         [path, trace = std::move(wanted.trace)] { TraceOutput(path).write(trace()); })};
}

std::optional<std::filesystem::path> Saves::finish_writing() {
  if (!writing_) return std::nullopt;
  auto [trigger, lines, path, awaited_until, done] = *std::exchange(writing_, std::nullopt);
  std::string outcome = "Saved " + path.string();
  bool is_saved = false;
  try {
    done.get();
    is_saved = make_room(path);
    if (!is_saved)
      outcome = fmt::format("Not saved: with the worse ones it would take over {} (--max-size)",
                            format_bytes(limits_.bytes));
  } catch (const std::exception& error) {
    ++skipped_[index_of(Skipped::error)];
    outcome = std::string("Not saved: ") + error.what();
  }
  saved_.at(index_of(trigger)) += is_saved ? 1 : 0;
  say_(lines.front() + ' ' + outcome);
  for (const std::string& line : std::span(lines).subspan(1)) say_("  " + line);
  return is_saved ? std::optional(path) : std::nullopt;
}

}  // namespace gpuwait
