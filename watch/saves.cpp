#include "watch/saves.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/output_files.hpp"
#include "text/units.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

constexpr int saves_in_a_burst = 5;

}  // namespace

bool Saves::has_turn(Time now) const { return paid_until_ - now <= (saves_in_a_burst - 1) * limits_.every; }

bool Saves::would_take(Trigger trigger, Nanos job_time, Time now) const {
  return trigger == Trigger::request || has_turn(now) || !waiting_ ||
         std::pair(trigger, job_time) > waiting_->severity();
}

std::optional<std::filesystem::path> Saves::add(Wanted wanted, Time now) {
  if (wanted.trigger == Trigger::request) return save(wanted);
  catch_up(now, false);
  if (has_turn(now)) {
    paid_until_ = std::max(paid_until_, now) + limits_.every;
    return save(wanted);
  }
  if (waiting_) skip_for_rate();
  if (!waiting_ || wanted.severity() > waiting_->severity()) waiting_ = std::move(wanted);
  return std::nullopt;
}

void Saves::catch_up(Time now, bool is_last) {
  if (!waiting_ || (!is_last && !has_turn(now))) return;
  paid_until_ = std::max(paid_until_, now) + limits_.every;
  save(*std::exchange(waiting_, std::nullopt));
}

// The mildest go first, and of equal ones the oldest.
bool Saves::make_room() {
  std::erase_if(files_, [](const File& file) { return !std::filesystem::exists(file.path); });
  std::vector<File> by_severity = files_;
  std::ranges::stable_sort(by_severity, {}, &File::severity);
  std::int64_t bytes = 0;
  for (const File& file : files_) bytes += file.bytes;
  const File newest = files_.back();
  std::vector<File> going;
  for (auto file = by_severity.begin(); bytes > limits_.bytes; bytes -= file++->bytes) going.push_back(*file);
  // No other goes in vain.
  const bool newest_goes = std::ranges::count(going, newest.path, &File::path) > 0;
  for (const File& file : newest_goes ? std::vector{newest} : going) {
    std::filesystem::remove(file.path);
    std::erase_if(files_, [&](const File& each) { return each.path == file.path; });
    ++skipped_[index_of(Skipped::size)];
  }
  return !newest_goes;
}

std::optional<std::filesystem::path> Saves::save(const Wanted& wanted) {
  const std::filesystem::path path =
      folder_ / new_output_name(std::string(trigger_names.at(index_of(wanted.trigger))),
                                fmt::format("-{}.gpuwait", ++written_));
  std::string outcome = "Saved " + path.string();
  bool is_saved = false;
  try {
    TraceOutput(path).write(wanted.trace());
    files_.push_back({wanted.severity(), path, static_cast<std::int64_t>(std::filesystem::file_size(path))});
    is_saved = make_room();
    if (!is_saved)
      outcome = fmt::format("Not saved: with the worse ones it would take over {} (--max-size)",
                            format_bytes(limits_.bytes));
  } catch (const std::exception& error) {
    ++skipped_[index_of(Skipped::error)];
    outcome = std::string("Not saved: ") + error.what();
  }
  saved_.at(index_of(wanted.trigger)) += is_saved ? 1 : 0;
  say_(wanted.lines.front() + ' ' + outcome);
  for (const std::string& line : std::span(wanted.lines).subspan(1)) say_("  " + line);
  return is_saved ? std::optional(path) : std::nullopt;
}

}  // namespace gpuwait
