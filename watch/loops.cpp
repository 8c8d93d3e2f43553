#include "watch/loops.hpp"

#include <algorithm>

namespace gpuwait {
namespace {

// None if most iterations have only copies.
std::set<std::string> usual_kernels(const Trace& trace, std::vector<const TimedJob*> jobs) {
  const std::size_t all = jobs.size();
  std::erase_if(jobs, [](const TimedJob* job) {
    return std::ranges::none_of(job->ops, [](const Op* op) { return runs_on_sms(*op); });
  });
  if (jobs.size() * 3 < all) return {};
  const auto median = jobs.begin() + (std::ssize(jobs) - 1) / 2;
  std::ranges::nth_element(jobs, median, {}, [](const TimedJob* job) { return job->ops.size(); });
  std::set<std::string> kernels;
  for (const Op* op : (*median)->ops) {
    if (runs_on_sms(*op)) kernels.insert(trace.names[op->name]);
  }
  return kernels;
}

// Other shapes of input change some of a loop's kernels.
bool are_alike(const std::set<std::string>& one, const std::set<std::string>& other) {
  const std::int64_t shared =
      std::ranges::count_if(one, [&](const auto& each) { return other.contains(each); });
  return 2 * shared > std::max(std::ssize(one), std::ssize(other));
}

}  // namespace

std::set<Pid> Loops::follow(const Trace& trace, const JobSet& iterations) {
  std::map<Pid, std::vector<const TimedJob*>> by_pid;
  for (const TimedJob& job : iterations.jobs) by_pid[pid_of(trace, job)].push_back(&job);
  std::set<Pid> begun;
  for (const auto& [pid, jobs] : by_pid) {
    std::set<std::string> kernels = usual_kernels(trace, jobs);
    if (kernels.empty()) continue;
    Loop& loop = loops_[pid];
    if (!are_alike(loop.kernels, kernels)) {
      loop.number = ++count_;
      begun.insert(pid);
    }
    loop.thread = jobs.front()->thread.number;
    loop.kernels = std::move(kernels);
  }
  return begun;
}

void Loops::keep_only(const std::set<Pid>& pids) {
  std::erase_if(loops_, [&](const auto& each) { return !pids.contains(each.first); });
}

const Loops::Loop* Loops::of(Pid pid) const {
  const auto found = loops_.find(pid);
  return found == loops_.end() ? nullptr : &found->second;
}

}  // namespace gpuwait
