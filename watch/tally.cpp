#include "watch/tally.hpp"

#include <fmt/ostream.h>

#include <algorithm>
#include <numeric>

#include "os/host_clock.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "text/printable.hpp"
#include "text/units.hpp"
#include "watch/job_names.hpp"

namespace gpuwait {
namespace {

// Further ones are pooled, so that labels stay few.
constexpr std::size_t most_names = most_job_names + 4;
constexpr const char* loop_name = "(loop)";
constexpr std::size_t most_causes = 64;
constexpr std::size_t most_causes_told = 5;

double in_seconds(Nanos time) { return std::chrono::duration<double>(time).count(); }

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char letter : printable(value))
    text += (letter == '"' || letter == '\\' ? "\\" : "") + std::string(1, letter);
  return text + '"';
}

template <class Value>
Value& entry_of(std::map<std::string, Value>& known, const std::string& key, std::size_t most) {
  return known[known.size() < most || known.contains(key) ? key : "(others)"];
}

}  // namespace

void Tally::add(const SeenJob& job) {
  // A loop that came before the first range was the program's warm-up.
  if (const auto loop = names_.find(loop_name);
      !job.name.empty() && names_.size() == 1 && loop != names_.end() && loop->second.slow == 0)
    names_.erase(loop);
  OfName& named = entry_of(names_, job.name.empty() ? loop_name : job.name, most_names);
  if (job.is_start_up) {
    named.start_up.add({1, job.time});
    return;
  }
  ++named.buckets.at(std::ranges::lower_bound(bounds, in_seconds(job.time)) - bounds.begin());
  named.time += job.time;
  for (const auto& [reason, time] : job.reasons) named.reasons[reason] += time;
  stalled_ += job.is_recordings_fault ? 1 : 0;
  if (job.may_have_idled) named.idled.add({1, job.time});
  if (!job.is_slow) return;
  ++named.slow;
  entry_of(causes_, job.cause.text, most_causes).add({1, job.time});
}

void Tally::write_metrics(std::ostream& out, const Saves& saves, Health health,
                          const std::string& rank) const {
  std::string_view family;
  const auto begin = [&](std::string_view name, std::string_view type, std::string_view help) {
    fmt::print(out, "# HELP gpuwait_{0} {2}\n# TYPE gpuwait_{0} {1}\n", family = name, type, help);
  };
  const auto put = [&](std::string_view suffix, std::vector<std::string> labels, auto value) {
    if (!rank.empty()) labels.insert(labels.begin(), label("rank", rank));
    fmt::print(out, "gpuwait_{}{}{} {}\n", family, suffix,
               labels.empty() ? "" : '{' + joined(labels, ",") + '}', value);
  };
  begin("job_time_seconds", "histogram", "How long steps or requests took.");
  for (const auto& [name, named] : names_) {
    std::int64_t count = 0;
    for (std::size_t i = 0; i < named.buckets.size(); ++i)
      put("_bucket",
          {label("range", name), label("le", i < bounds.size() ? fmt::format("{}", bounds.at(i)) : "+Inf")},
          count += named.buckets.at(i));
    put("_sum", {label("range", name)}, in_seconds(named.time));
    put("_count", {label("range", name)}, count);
  }
  begin("job_reason_seconds_total", "counter", "The time of those jobs by its reason.");
  for (const auto& [name, named] : names_) {
    for (const auto& [reason, time] : named.reasons)
      put("", {label("range", name), label("reason", name_of(reason))}, in_seconds(time));
  }
  begin("slow_jobs_total", "counter", "Jobs that took longer than the threshold.");
  for (const auto& [name, named] : names_) put("", {label("range", name)}, named.slow);
  begin("stalled_jobs_total", "counter",
        "Jobs that passed the threshold only because the recording stalled them.");
  put("", {}, stalled_);
  begin("saves_total", "counter", "Windows that were saved.");
  for (std::size_t i = 0; i < trigger_names.size(); ++i)
    put("", {label("trigger", trigger_names.at(i))}, saves.saved().at(i));
  begin("skipped_saves_total", "counter", "Windows that were not saved, or were removed for worse ones.");
  for (std::size_t i = 0; i < skipped_names.size(); ++i)
    put("", {label("cause", skipped_names.at(i))}, saves.skipped().at(i));
  begin("lost_records_total", "counter", "Records that CUPTI dropped or that could not be written.");
  put("", {}, health.records_lost);
  begin("unexamined_seconds_total", "counter",
        "Time whose records were gone before the watcher could examine them.");
  put("", {}, in_seconds(health.unexamined));
  begin("last_update_timestamp_seconds", "gauge", "When this file was written.");
  put("", {}, read_clock(CLOCK_REALTIME) / std::chrono::seconds(1));
}

std::vector<std::string> Tally::summary(const Saves& saves, Health health) const {
  std::int64_t jobs = 0;
  std::int64_t slow = 0;
  std::vector<std::string> by_name;
  for (const auto& [name, named] : names_) {
    const std::int64_t own = std::reduce(named.buckets.begin(), named.buckets.end());
    jobs += own;
    slow += named.slow;
    if (own > 0) by_name.push_back(fmt::format("{} {}", format_count(own), short_name(name)));
  }
  std::string line = fmt::format("watched {}{}, of which {} slow; {} kept", counted(jobs, "job"),
                                 by_name.size() > 1 ? " (" + joined(by_name, ", ") + ')' : "",
                                 slow == 0 ? "none was" : format_count(slow) + (slow == 1 ? " was" : " were"),
                                 counted(static_cast<std::int64_t>(saves.files()), "trace"));
  constexpr std::array whys{"for the rate (--every)", "for the size (--max-size)",
                            "that could not be written"};
  for (std::size_t i = 0; i < whys.size(); ++i) {
    if (saves.skipped().at(i) > 0)
      line += fmt::format(", {} skipped {}", format_count(saves.skipped().at(i)), whys.at(i));
  }
  std::vector<std::string> lines{line + '.'};
  std::vector<std::pair<std::string, Count>> causes(causes_.begin(), causes_.end());
  std::ranges::stable_sort(causes, std::greater{}, [](const auto& each) { return each.second.worst; });
  causes.resize(std::min(causes.size(), most_causes_told));
  for (const auto& [cause, of] : causes)
    lines.push_back(
        fmt::format("  {} for {}; the worst took {}.", format_count(of.jobs), cause, format_time(of.worst)));
  Count start_up;
  for (const auto& [name, named] : names_) start_up.add(named.start_up);
  if (start_up.jobs > 0)
    lines.push_back(fmt::format("  Set apart as start-up: {}, of up to {}.",
                                counted(start_up.jobs, "further job"), format_time(start_up.worst)));
  if (const auto loop = names_.find(loop_name); loop != names_.end() && loop->second.idled.jobs > 0)
    lines.push_back(
        fmt::format("  Not taken for slow: {} of up to {} that slept, as a server does between "
                    "requests. With --over or a range around each job, sleep counts.",
                    counted(loop->second.idled.jobs, "iteration"), format_time(loop->second.idled.worst)));
  if (stalled_ > 0)
    lines.push_back(fmt::format("  {} passed the threshold only because the recording stalled a launch.",
                                counted(stalled_, "further job")));
  if (health.records_lost > 0)
    lines.push_back(
        fmt::format("  {} lost, so some jobs were not seen.", counted(health.records_lost, "record")));
  if (health.unexamined > Nanos{})
    lines.push_back(fmt::format("  {} went unexamined, because the analysis had too little CPU time.",
                                format_time(health.unexamined)));
  return lines;
}

}  // namespace gpuwait
