#include "scenarios/worker/pacer.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

#include "scenarios/plan/plan.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

Nanos thread_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

// A sleep can overrun by hundreds of microseconds, so the last stretch is spent awake. A shared core
// is never left idle, so that it keeps its caches.
void pass_time(Nanos left, bool may_sleep) {
  if (may_sleep && left > 1500us) {
    std::this_thread::sleep_for(std::min<Nanos>(left - 1200us, 10ms));
  } else if (left > 30us) {
    std::this_thread::yield();
  }
}

}  // namespace

std::size_t most_jobs(const TaskSpec& task, const Timing& pass, Nanos cool_down) {
  if (pass.rounds > 0) return pass.rounds + warmup_rounds(pass);
  Nanos interval = task.release.time;
  if (task.release.kind == Release::back_to_back) {
    // A launch and a sync take several microseconds together.
    interval =
        std::max<Nanos>((interval + shortest_job(task)) / task.in_flight, task.in_flight == 1 ? 3us : 1us);
  }
  const auto expected = static_cast<double>((pass.warmup + pass.duration + cool_down) / interval);
  return static_cast<std::size_t>(expected + (6 * std::sqrt(expected))) + task.in_flight + 16;
}

Pacer::Pacer(const Setting& setting, const Schedule& schedule, JobDriver& driver)
    : setting_(setting), schedule_(schedule), driver_(driver) {
  log_.jobs.resize(setting.capacity);
  log_.jobs.clear();
}

PacedJobs Pacer::run() {
  if (setting_.pass.rounds > 0) {
    run_rounds();
  } else {
    run_for_duration();
  }
  return std::move(log_);
}

void Pacer::run_rounds() {
  while (const auto round = setting_.barrier.next_round(setting_.pass, setting_.clock, setting_.stop)) {
    // Warm-up rounds draw no random numbers: their count varies, and would change the later draws.
    const Time release = round->start + (round->measured ? schedule_.next() : setting_.task.release.time);
    log_.log_full |= log_.jobs.size() == setting_.capacity;
    if (log_.log_full || !wait_until(release)) continue;
    launch(release, round->measured);
    retire_oldest();
  }
}

void Pacer::run_for_duration() {
  const Time opens = setting_.barrier.start() + setting_.pass.warmup;
  const Time closes = opens + setting_.pass.duration;
  last_call_ = closes + setting_.cool_down;
  const bool back_to_back = setting_.task.release.kind == Release::back_to_back;
  bool any_measured = false;
  Time release;
  for (;;) {
    release = next_release();
    // A warm-up job may last through the whole measured time; the next one is then measured in its place.
    cooling_ = release >= closes && (any_measured || !back_to_back);
    report_if_done();
    if (!wait_until(release)) break;
    if (log_.jobs.size() == setting_.capacity) {
      log_.log_full = true;
      break;
    }
    launch(release, release >= opens && !cooling_);
    any_measured |= log_.jobs.back().measured;
  }
  for (; !back_to_back && !log_.log_full && release < closes;
       release = setting_.barrier.start() + schedule_.next()) {
    if (release >= opens) log_.never_launched.push_back(release);
  }
  cooling_ = true;
  while (in_flight() > 0) retire_oldest();
  report_if_done();
}

Time Pacer::next_release() {
  const bool full = in_flight() == static_cast<std::size_t>(setting_.task.in_flight);
  if (full) retire_oldest();
  if (setting_.task.release.kind != Release::back_to_back) return setting_.barrier.start() + schedule_.next();
  if (log_.jobs.empty()) return setting_.barrier.start();
  return (full ? log_.jobs[retired_ - 1].seen : setting_.clock.now()) + schedule_.next();
}

// False if the job is not to be launched after all.
bool Pacer::wait_until(Time release) {
  for (;;) {
    const Time now = setting_.clock.now();
    if (setting_.stop || now > last_call_ || (cooling_ && !setting_.barrier.anyone_measuring())) return false;
    if (now >= release) return true;
    if (in_flight() == 0) {
      if (!setting_.keep_core) pass_time(release - now, !setting_.task.shares_cpu);
    } else if (driver_.has_ended(retired_)) {
      retire_oldest();
    }
  }
}

void Pacer::launch(Time release, bool measured) {
  const Nanos before = thread_cpu_time();
  driver_.launch(log_.jobs.size());
  log_.jobs.push_back({.release = release, .cpu_time = -before, .measured = measured});
  // With one job in flight the wait follows at once, and one reading covers both.
  if (setting_.task.in_flight > 1) log_.jobs.back().cpu_time += thread_cpu_time();
  measured_in_flight_ += measured ? 1 : 0;
}

void Pacer::retire_oldest() {
  JobLog& job = log_.jobs[retired_];
  if (setting_.task.in_flight > 1) job.cpu_time -= thread_cpu_time();
  driver_.wait_for(retired_);
  job.seen = setting_.clock.now();
  job.cpu_time += thread_cpu_time();
  driver_.retire(retired_++, job);
  if (!job.measured) return;
  log_.outlasted |= job.seen > last_call_;
  --measured_in_flight_;
  report_if_done();
}

void Pacer::report_if_done() {
  if (cooling_ && measured_in_flight_ == 0 && !std::exchange(reported_, true))
    setting_.barrier.finish_measuring();
}

}  // namespace gpuwait
