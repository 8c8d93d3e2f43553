#include "watch/examiner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "collectors/record/recorder.hpp"
#include "collectors/window/parked_snapshot.hpp"
#include "os/pending_file.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "text/error.hpp"
#include "text/units.hpp"
#include "trace/mid_run.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr Nanos between_examinations = 500ms;
// Of a hang's streams and threads, so many are printed. The trace's notes have them all.
constexpr std::size_t most_lines = 24;
constexpr Nanos patience_for_the_range = 10s;

std::string slow_sentence(const SeenJob& job) {
  const SlowCause& cause = job.cause;
  const bool is_spread = cause.elsewhere > cause.time / 10;
  std::string text = fmt::format(
      "{}{} took {} (usually {}), {} {} for {}", job.name.empty() ? "an iteration" : short_name(job.name),
      job.process.empty() ? "" : " of " + job.process, format_time(job.time), format_time(job.usual),
      format_time(cause.time - (is_spread ? cause.elsewhere : Nanos{})),
      cause.is_on_top ? "more than usual" : "of it", cause.text);
  if (is_spread)
    text += fmt::format(", and {} for {} elsewhere", format_time(cause.elsewhere), name_of(cause.reason));
  if (job.stalled > job.time / 20)
    text += ", and " + format_time(job.stalled) + " for a stall of the recording";
  return text;
}

}  // namespace

Examiner::Examiner(const WatchOptions& options, const Foreground& program, const SpoolFolder& spool,
                   const Window& window, host::Sampler& sampler)
    : options_(options),
      program_(program),
      spool_folder_(spool.path()),
      control_(spool.control()),
      window_(window),
      sampler_(sampler),
      clock_(control_.origin),
      jobs_({options.ranges, options.over, options.hang_after}, control_,
            [&sampler](Interval when, bool with_native_stacks) {
              return sampler.copy(when, with_native_stacks);
            }),
      explainer_({.wants_all_reasons = options.metrics.has_value(),
                  .has_fixed_threshold = options.over.has_value()}),
      hangs_(options.hang_after),
      stops_(options.hang_after),
      saves_(options.folder, options.limits, options.say) {}

std::optional<std::filesystem::path> Examiner::save(WindowSnapshot snapshot, Saves::Wanted wanted,
                                                    const std::string& partial, std::string range) {
  if (const JobNames& names = jobs_.names().jobs(); range.empty() && names.size() == 1)
    range = *names.begin();
  snapshot.whole.start = std::max(snapshot.whole.start, snapshot.save_from);
  saves_.catch_up(snapshot.whole.end, false);
  if (!saves_.would_take(wanted.trigger, wanted.job_time, snapshot.whole.end)) {
    saves_.skip_for_rate();
    return std::nullopt;
  }
  std::function<WindowSnapshot()> records = [snapshot] { return snapshot; };
  try {
    if (saves_.must_wait(wanted.trigger, snapshot.whole.end)) {
      records = std::bind_front(
          &ParkedSnapshot::whole,
          std::make_shared<ParkedSnapshot>(snapshot, spool_folder_ / fmt::format("parked-{}", ++parked_)));
    }
  } catch (const RunError& error) {
    saves_.skip_for_error(wanted.lines.front(), error);
    return std::nullopt;
  }
  wanted.trace = [this, records, from = snapshot.whole.start, partial, lines = wanted.lines,
                  trigger = wanted.trigger, range, sampled = sampler_.copy(snapshot.whole, true)] {
    Trace trace = records().trace(from, control_, sampled);
    Provenance& provenance = trace.provenance;
    provenance.versions["gpuwait"] = options_.version;
    provenance.evidence.insert(saved_by_watch);
    if (!range.empty()) provenance.evidence.insert(std::string(watched_range_prefix) + range);
    // Its start-up has been cut off, and the slow job must not be taken for that.
    if (trigger == Trigger::slow) provenance.evidence.insert(begins_in_mid_run);
    provenance.notes.insert(provenance.notes.begin(), lines.begin(), lines.end());
    provenance.notes.front().insert(0, "Saved by gpuwait watch: ");
    if (!partial.empty())
      provenance.partial = provenance.partial ? partial + "; " + *provenance.partial : partial;
    if (trace.ops.empty() && partial.empty()) throw RunError("the window holds no GPU work");
    return trace;
  };
  if (wanted.lines.size() > most_lines) {
    wanted.lines[most_lines - 1] =
        counted(std::ssize(wanted.lines) - std::int64_t{most_lines - 1}, "more line") +
        " in the trace's notes.";
    wanted.lines.resize(most_lines);
  }
  return saves_.add(std::move(wanted), snapshot.whole.end);
}

// One save holds all the slow jobs that came to light together.
void Examiner::save_slow(const WindowSnapshot& snapshot, const std::vector<SeenJob>& jobs) {
  const std::int64_t slow = std::ranges::count_if(jobs, &SeenJob::is_slow);
  if (slow == 0) return;
  const SeenJob& worst = most_telling(jobs);
  const std::string others =
      slow > 1 ? fmt::format("; {} more {} slow", format_count(slow - 1), slow == 2 ? "was" : "were") : "";
  Time first = Time::max();
  for (const SeenJob& job : jobs)
    first = job.is_slow ? std::min(first, job.when.end - job.time - 1ms) : first;
  // In the saved trace, start-up would pass for the slowest job, and an earlier loop for this one.
  WindowSnapshot around = snapshot;
  around.save_from =
      std::max(std::min(snapshot.save_from, first - options_.keep), std::min(start_up_end_, first));
  save(std::move(around), {Trigger::slow, worst.time, {slow_sentence(worst) + others + '.'}},
       worst.is_cut ? "the slow job began before the window, so it is not in the trace; raise --keep" : "",
       worst.name);
}

std::vector<ThreadDoing> Examiner::threads_before(const WindowSnapshot& snapshot, Time end) {
  const Interval lately{end - std::min<Nanos>(options_.hang_after / 2, 1s), end};
  return what_threads_do(snapshot, sampler_.copy(lately, true), lately);
}

std::vector<std::string> Examiner::where_threads_are(const WindowSnapshot& snapshot,
                                                     const std::set<Pid>& pids, Time when) {
  std::vector<std::string> lines;
  if (pids.empty()) return lines;
  for (const ThreadDoing& doing : threads_before(snapshot, when)) {
    if (pids.contains(doing.pid)) lines.push_back(doing.sentence);
  }
  return lines;
}

void Examiner::look_for_hangs(const WindowSnapshot& snapshot) {
  const auto threads = [&] { return threads_before(snapshot, snapshot.whole.end); };
  std::optional<Hang> hang = hangs_.find(snapshot, jobs_.names());
  if (!hang) hang = stops_.find(snapshot, jobs_.loops(), jobs_.names().jobs(), threads);
  if (!hang) return;
  std::vector<std::string> lines{hang->what + '.'};
  std::ranges::move(hang->waits, std::back_inserter(lines));
  std::ranges::transform(threads(), std::back_inserter(lines), &ThreadDoing::sentence);
  save(snapshot, {Trigger::hang, {}, lines}, hang->what + ", and the trace has only what had ended",
       hang->job_name);
}

void Examiner::look_for_dead_workers(const WindowSnapshot& snapshot, bool is_last) {
  const std::optional<DeadWorkers> dead = dead_workers_.find(snapshot, jobs_.names().jobs(), is_last);
  if (!dead || program_.is_being_stopped()) return;
  std::vector<std::string> lines{dead->what + '.'};
  std::ranges::move(where_threads_are(snapshot, dead->stuck, dead->last_heard), std::back_inserter(lines));
  save(snapshot, {Trigger::worker, {}, lines});
}

// A name that is mistyped would otherwise show only when the program ends, days later.
void Examiner::look_for_the_range(const WindowSnapshot& snapshot) {
  if (options_.ranges.empty() || std::ranges::none_of(snapshot.processes, &ProcessSnapshot::has_worked))
    return;
  if (!warn_of_range_at_)
    warn_of_range_at_ = snapshot.whole.end + std::min(options_.hang_after, patience_for_the_range);
  if (snapshot.whole.end < *warn_of_range_at_) return;
  warn_of_range_at_ = Time::max();
  const std::vector<std::string> others = jobs_.names().others();
  for (const std::string& name : options_.ranges) {
    if (!announced_.contains(name))
      options_.say(fmt::format(R"(no range named "{}" has ended yet.{})", name,
                               others.empty() ? "" : " These have: " + joined(others, ", ") + '.'));
  }
}

void Examiner::answer_requests() {
  const std::int64_t asked = control_.saves_asked;
  if (asked == control_.saves_answered) return;
  const WindowSnapshot snapshot = window_.snapshot();
  std::vector<std::string> lines{"a save was asked for."};
  // Of a process from which no GPU work comes, whoever asks wants to know where it is.
  std::set<Pid> idle;
  for (const ProcessSnapshot& process : snapshot.processes) {
    if (last_work_of(process) < snapshot.whole.end - 1s) idle.insert(process.head.pid);
  }
  std::ranges::move(where_threads_are(snapshot, idle, snapshot.whole.end), std::back_inserter(lines));
  const std::optional<std::filesystem::path> path = save(snapshot, {Trigger::request, {}, lines});
  control_.answer = {};
  if (path)
    std::filesystem::absolute(*path).string().copy(control_.answer.data(), control_.answer.size() - 1);
  control_.saves_answered = asked;
}

void Examiner::write_metrics() try {
  if (!options_.metrics) return;
  PendingFile file(expand_output_name(*options_.metrics, self_));
  std::ofstream out(file.path());
  tally_.write_metrics(out, saves_, health(), self_.rank);
  if (!out.flush()) throw RunError("the disk may be full");
  file.commit();
  metrics_failed_ = false;
} catch (const std::exception& error) {
  if (!std::exchange(metrics_failed_, true))
    options_.say(fmt::format("{} could not be written: {}", *options_.metrics, error.what()));
}

void Examiner::tell_of_explained_jobs() {
  if (!explained_.valid()) return;
  Examination found = explained_.get();
  std::vector<SeenJob>& jobs = found.jobs;
  if (jobs.empty()) return;
  shared_delays_.discount(jobs);
  for (const SeenJob& job : jobs) {
    const bool has_room = announced_.size() < 2 * most_job_names || !options_.ranges.empty();
    if (!job.name.empty() && has_room && announced_.insert(job.name).second)
      options_.say(fmt::format(R"(watching the ranges named "{}".)", job.name));
    tally_.add(job);
    if (job.begins_loop) start_up_end_ = std::max(start_up_end_, job.when.start - job.time);
    if (job.is_start_up) start_up_end_ = std::max(start_up_end_, job.when.end);
  }
  had_slow_job_ = std::ranges::any_of(jobs, &SeenJob::is_slow);
  save_slow(*found.snapshot, jobs);
}

void Examiner::examine(const std::shared_ptr<const WindowSnapshot>& snapshot, bool is_last) {
  has_seen_cuda_ = has_seen_cuda_ || !snapshot->processes.empty();
  for (const ProcessSnapshot& process : snapshot->processes) {
    const std::string& problem = process.latest ? process.latest->chunk.problem : std::string();
    if (!problem.empty() && process.latest->number > last_problem_) {
      options_.say(fmt::format("{} is no longer watched: {}", process_name_of(process.head), problem));
      last_problem_ = process.latest->number;
    }
  }
  Examination next = jobs_.examine(snapshot, is_last, had_slow_job_);
  tell_of_explained_jobs();
  explained_ = std::async(std::launch::async,
                          [this, found = std::move(next), follows_slow_job = had_slow_job_]() mutable {
                            explainer_.explain(found, follows_slow_job);
                            return std::move(found);
                          });
  // At the highest rates of launches one core cannot keep up, and the next examination begins beside this
  // one.
  if (is_last || explained_.wait_for(next_ - clock_.now()) == std::future_status::ready)
    tell_of_explained_jobs();
}

void Examiner::step() {
  answer_requests();
  if (clock_.now() < next_) return;
  next_ = clock_.now() + between_examinations;
  if (!std::filesystem::exists(spool_folder_)) {
    options_.say(spool_folder_.string() +
                 " has been removed, so nothing more is watched. The program goes on; start it again under "
                 "gpuwait watch, and delete only the saves next time.");
    next_ = Time::max();
    return;
  }
  const auto snapshot = std::make_shared<const WindowSnapshot>(window_.snapshot());
  look_for_hangs(*snapshot);
  look_for_dead_workers(*snapshot, false);
  examine(snapshot, false);
  look_for_the_range(*snapshot);
  saves_.catch_up(clock_.now(), false);
  write_metrics();
}

void Examiner::finish() {
  const auto snapshot = std::make_shared<const WindowSnapshot>(window_.snapshot());
  examine(snapshot, true);
  // Workers end with a program that fails or is told to stop.
  if (program_.has_succeeded() && next_ != Time::max()) look_for_dead_workers(*snapshot, true);
  if (const std::optional<std::string> failure = program_.failure(); failure && has_seen_cuda_)
    save(*snapshot, {Trigger::crash, {}, {fmt::format("{} {}.", options_.command.front(), *failure)}});
  answer_requests();
  saves_.catch_up(clock_.now(), true);
  write_metrics();
  if (!has_seen_cuda_) {
    options_.say(options_.command.front() + " never used CUDA, so there was nothing to watch.");
    return;
  }
  for (const std::string& line : tally_.summary(saves_, health())) options_.say(line);
  const std::vector<std::string> others = jobs_.names().others();
  if (!others.empty())
    options_.say("  Other ranges, which --range can choose: " + joined(others, ", ") + '.');
  for (const std::string& name : options_.ranges) {
    if (!announced_.contains(name))
      options_.say(fmt::format(R"(  No range named "{}" held GPU work.)", name));
  }
  if (options_.ranges.empty() && jobs_.share_in_no_job() > 0.2)
    options_.say(
        fmt::format("  {:.0f}% of the GPU ops were in no job. To watch them, put an NVTX range around each "
                    "step or request.",
                    100 * jobs_.share_in_no_job()));
  if (options_.ranges.empty() && !jobs_.has_seen_jobs())
    options_.say(std::string("  No step or request was found.") +
                 (others.empty() ? " Put an NVTX range around each." : ""));
}

}  // namespace gpuwait
