#include "watch/dead_workers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "collectors/record/assemble.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// A job that had been open for less may have ended after the process's last chunk.
constexpr Nanos least_stuck = std::chrono::seconds(1);
// If the program ends by then, it was no worker that failed, or the save of the crash tells of it.
constexpr Nanos time_to_exit = std::chrono::seconds(2);

}  // namespace

std::optional<DeadWorkers> DeadWorkerFinder::find(const WindowSnapshot& snapshot, const JobNames& names,
                                                  bool is_last) {
  DeadWorkers dead;
  std::vector<std::string> phrases;
  std::vector<std::string> vanished;
  std::set<Pid> ended;
  for (const ProcessSnapshot& process : snapshot.processes) {
    if (process.state == ProcessSnapshot::State::runs || !process.has_worked) continue;
    ended.insert(process.head.pid);
    if (told_.contains(process.head.pid)) continue;
    const std::string name = process_name_of(process.head);
    if (process.state == ProcessSnapshot::State::ended) {
      if (process.latest->chunk.has_failed) failed_.emplace(process.latest->written, name);
    } else if (const std::optional<OpenJob> job = oldest_open_job(process, names);
               job && job->open >= least_stuck) {
      phrases.push_back(fmt::format("{} ended abruptly, when {} had been open for {}", name,
                                    short_name(job->name), format_time(job->open)));
      dead.stuck.insert(process.head.pid);
      dead.last_heard = std::min(dead.last_heard, process.latest->written);
    } else if (!is_last) {
      vanished.push_back(name);
    }
  }
  told_ = std::move(ended);
  if (!vanished.empty()) {
    phrases.push_back(
        joined(vanished, ", ") +
        " ended abruptly (failed, killed, or stopped by a pool), so the last jobs may be missing");
  }
  for (; !failed_.empty() && (is_last || failed_.begin()->first + time_to_exit < snapshot.whole.end);
       failed_.erase(failed_.begin()))
    phrases.push_back(failed_.begin()->second + " exited with a status other than 0");
  dead.what = joined(phrases, "; ");
  return phrases.empty() ? std::nullopt : std::optional(dead);
}

}  // namespace gpuwait
