#include "reports/answer/bottleneck_wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/frameworks.hpp"
#include "analysis/waits/diagnosis.hpp"
#include "reports/answer/forecast_wording.hpp"
#include "reports/answer/rank_wording.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/remedies.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// The wait that the bottleneck's longest segment is a part of.
std::optional<Instance> wait_behind(const Analysis& analysis, const Bottleneck& bottleneck) {
  const Segment& longest = bottleneck.longest;
  if (longest.op == nullptr || !longest.cause) return std::nullopt;
  for (const Wait& wait : analysis.waits().of(*longest.op)) {
    if (wait.cause == longest.cause && wait.when.overlaps(longest.when)) return Instance{longest.op, wait};
  }
  return std::nullopt;
}

bool is_in_collective(const Trace& trace, const Bottleneck& bottleneck) {
  const Op* op = bottleneck.longest.op;
  return op != nullptr && op->ran.contains(bottleneck.longest.when.start) &&
         is_collective(trace.names[op->name]);
}

std::string contention_phrase(const Report& report, const Bottleneck& bottleneck) {
  const std::optional<Instance> instance = wait_behind(*report.analysis, bottleneck);
  if (!instance && bottleneck.longest.cause == Cause::memory_wait)
    return "a sync waits for a value in memory or a semaphore, in " +
           place_text(report.trace(), bottleneck.place);
  if (!instance && bottleneck.longest.cause == Cause::host_busy)
    return "it queues for the thread that launches its work, behind other jobs' work in " +
           place_text(report.trace(), bottleneck.place);
  if (!instance)
    return "a sync waits for other work on the GPU too, such as " +
           place_text(report.trace(), bottleneck.place);
  const Wait& wait = instance->wait;
  std::vector<std::string> others;
  const Trace& trace = report.trace();
  for (const Op* blocker : bottleneck.other_blockers) {
    const ProcessId process = trace.streams[blocker->stream].process;
    const bool is_own = process == trace.streams[instance->op->stream].process;
    if (is_own && wait.cause == Cause::time_slice) continue;  // it held another process's job of this name
    others.push_back(readable_label(trace, *blocker) +
                     (is_own ? "" : " of process " + trace.processes[process].name));
  }
  if (constexpr std::size_t most = 3; others.size() > most) {
    others[most - 1] = counted(std::ssize(others) - std::int64_t{most - 1}, "other");
    others.resize(most);
  }
  return fmt::format(
      "{} waits {} ({}{}){}", readable_label(report.trace(), *instance->op),
      cause_phrase(*report.analysis, *instance), name_of(wait.cause),
      wait.confidence == Confidence::inferred && wait.cause != Cause::unknown ? ", inferred" : "",
      others.empty() ? "" : ", and for much of the time behind " + joined(others, ", "));
}

// ", in 8 of 200 steps", or empty if it is in all.
std::string in_some_jobs(const PathProfile& profile, const Bottleneck& bottleneck) {
  if (bottleneck.jobs >= profile.jobs) return "";
  return fmt::format(", in {} of {}", format_count(bottleneck.jobs),
                     counted(profile.jobs, job_noun(*profile.set)));
}

// Whether most of the time that threads waited for a core, their cgroup was throttled.
bool is_mostly_quota(const Trace& trace) {
  Nanos balance{};
  for (const CoreWait& wait : trace.core_waits) balance += wait.by_quota ? wait.length : -wait.length;
  return balance > Nanos{};
}

std::string_view sleep_phrase(ThreadState state) {
  if (state == ThreadState::on_timer) return "sleeps on a timer";
  if (state == ThreadState::on_io) return "waits for I/O";
  return state == ThreadState::on_lock ? "waits for a lock or another thread" : "is asleep";
}

std::string launch_phrase(const Trace& trace, const PathProfile& profile, const Bottleneck& bottleneck,
                          const std::string& mostly) {
  std::vector<std::string> functions;
  for (const auto& [code, share] : bottleneck.functions) {
    if (functions.size() < 3)
      functions.push_back(
          fmt::format("{} ({:.0f}%)", short_name(function_text(trace, code), 40), 100 * share));
  }
  return fmt::format("the host launches its {} more slowly than the GPU finishes them{}{}",
                     counted(std::max<std::int64_t>(profile.ops / profile.jobs, 1), "op"),
                     trace.frames.empty() && !bottleneck.place.line ? "" : mostly,
                     functions.empty() ? "" : ". Its time goes to " + joined(functions, ", "));
}

// How a sentence about the host begins, by what the GPU did in the bottleneck's longest segment.
std::string standstill_phrase(const Analysis& analysis, const PathProfile& profile,
                              const Bottleneck& bottleneck) {
  const Interval when = bottleneck.longest.when;
  const auto job = std::ranges::find_if(
      profile.set->jobs, [&](const TimedJob& each) { return each.counts() && each.time.end >= when.end; });
  const GpuActivities* gpu = job == profile.set->jobs.end() ? nullptr : gpu_of(*job, analysis);
  const bool is_busy = gpu != nullptr && gpu->during(when).idle < when.length() / 2;
  const bool serves_others =
      std::ranges::any_of(profile.set->jobs, [](const TimedJob& each) { return each.service != nullptr; });
  return is_busy || serves_others ? "it is held up" : "the GPU has nothing to do";
}

std::string host_code_phrase(const Analysis& analysis, const PathProfile& profile,
                             const Bottleneck& bottleneck, const std::string& in_place) {
  const Trace& trace = analysis.trace();
  const Segment& longest = bottleneck.longest;
  const std::string text =
      standstill_phrase(analysis, profile, bottleneck) + " during long stretches of host work";
  if (bottleneck.lines.size() > 1 && bottleneck.lines[0].second < 0.9) {
    std::vector<std::string> lines;
    for (const auto& [place, share] :
         std::span(bottleneck.lines).first(std::min<std::size_t>(bottleneck.lines.size(), 3)))
      lines.push_back(fmt::format("{:.0f}% in {}", 100 * share, place_text(trace, place)));
    return text + in_some_jobs(profile, bottleneck) + ": " + joined(lines, ", ");
  }
  if (bottleneck.place.line) return text + ", most of all" + in_place + in_some_jobs(profile, bottleneck);
  return text + in_place + in_some_jobs(profile, bottleneck) +
         fmt::format(
             ". The longest is {}, at {:.3f} s{}", format_time(longest.when.length()),
             std::chrono::duration<double>(longest.when.start.time_since_epoch()).count(),
             longest.op == nullptr ? "" : ", before the launch of " + readable_label(trace, *longest.op));
}

// Whether its place is the host function's own run, and not the call that queued it.
bool was_run(const Trace& trace, const Segment& segment) {
  const Call* call = segment.call ? call_at(trace, *segment.call) : nullptr;
  return call != nullptr && call->kind == CallKind::host_function_run;
}

std::string phrase_of(const Report& report, const PathProfile& profile, const Bottleneck& bottleneck) {
  const Trace& trace = report.trace();
  const std::string place = place_text(trace, bottleneck.place);
  const std::string in_place = place.empty() ? "" : " in " + place;
  const std::string mostly = place.empty() ? "" : ", most of all in " + place;
  switch (bottleneck.reason) {
    case Reason::contention:
      return contention_phrase(report, bottleneck);
    case Reason::copy:
      return "its kernels wait for copies" + mostly;
    case Reason::pageable:
      return "it copies pageable memory, which is slow and blocks the host" + mostly;
    case Reason::transfer:
      return transfer_phrase(*report.analysis, profile, bottleneck);
    case Reason::straggler:
      return straggler_phrase(*report.analysis, bottleneck.straggling.value_or(Straggling{}));
    case Reason::launch_bound:
      return launch_phrase(trace, profile, bottleneck, mostly);
    case Reason::sync:
      return "the host waits for the GPU" + in_place + ", and the GPU then has nothing queued";
    case Reason::allocation:
      return "the GPU runs dry while the host allocates or frees memory" + mostly;
    case Reason::input:
      return standstill_phrase(*report.analysis, profile, bottleneck) + " while the host waits for a batch" +
             in_place;
    case Reason::compile:
      return "the GPU waits while code is compiled or loaded" + mostly + in_some_jobs(profile, bottleneck);
    case Reason::gc:
      return standstill_phrase(*report.analysis, profile, bottleneck) + " while Python collects garbage" +
             mostly + in_some_jobs(profile, bottleneck);
    case Reason::gil:
      return "its thread waits for the GIL, which another thread holds" + mostly +
             in_some_jobs(profile, bottleneck);
    case Reason::cpu_wait:
      return (is_mostly_quota(trace) ? "its thread could run, but its cgroup has used up its CPU quota"
                                     : "its thread could run, but has no core") +
             mostly + in_some_jobs(profile, bottleneck);
    case Reason::blocked:
      return fmt::format("{} while its thread {}{}{}",
                         standstill_phrase(*report.analysis, profile, bottleneck),
                         sleep_phrase(bottleneck.place.sleep), in_place, in_some_jobs(profile, bottleneck));
    case Reason::page_fault:
      return "its kernels stand still for pages of managed memory" + mostly;
    case Reason::throttled:
      return "its kernels take longer " +
             cause_phrase(*report.analysis, wait_behind(*report.analysis, bottleneck).value());
    case Reason::host_code:
      if (bottleneck.cause == Cause::host_function)
        return "its stream waits for a host function" + (was_run(trace, bottleneck.longest) ? "" : in_place);
      return host_code_phrase(*report.analysis, profile, bottleneck, in_place);
    case Reason::profiler:
      return "the recording's own work" + in_place;
    case Reason::compute:
    case Reason::unknown:
      break;
  }
  if (is_in_collective(trace, bottleneck))
    return "it is in collectives such as " + place + ", which either transfer data or wait for another rank";
  return "the trace does not show what took this time" + mostly;
}

std::string remedy_for_contention(const Analysis& analysis, const Bottleneck& bottleneck) {
  const std::optional<Instance> instance = wait_behind(analysis, bottleneck);
  if (!instance && bottleneck.longest.cause == Cause::memory_wait) return "writing the value sooner";
  if (!instance && bottleneck.longest.cause == Cause::host_busy)
    return "making the work ahead of it shorter or rarer; whatever speeds up a job shortens the queue too";
  if (!instance)
    return "waiting for its own stream, and not for the whole device, if it needs nothing of that work";
  const Framework framework = framework_of(analysis.trace());
  if (instance->wait.cause == Cause::dispatch_order && !instance->op->in_graph && framework != Framework::jax)
    return fmt::format("a stream of higher priority for this work: {}. It then waits for one block only",
                       priority_in(framework));
  return remedy_for(analysis, *instance);
}

// Empty if the reason's usual remedy fits what the samples show.
std::string_view remedy_at_place(const Trace& trace, const Bottleneck& bottleneck) {
  const Place& place = bottleneck.place;
  if (bottleneck.reason == Reason::cpu_wait && is_mostly_quota(trace))
    return "a higher CPU limit for the container, or fewer busy threads in it: thread pools size themselves "
           "by the machine's cores, not by the quota (OMP_NUM_THREADS)";
  if (place.in_cudnn_search)
    return "padding inputs to a few shapes and warming up with each, since cuDNN times its algorithms for "
           "every new shape; or no autotuning (torch.backends.cudnn.benchmark = False), which may choose "
           "slower kernels";
  if (place.sleep == ThreadState::on_timer)
    return "waiting for the event itself in place of a timer, or sleeping only once the GPU has work queued";
  if (place.sleep == ThreadState::on_lock)
    return "having whatever it waits for ready sooner, or waiting only once the GPU has work queued";
  if (!place.callee) return {};
  const CodeLine& callee = trace.code[*place.callee];
  const KnownFunction* known = known_function(trace.names[callee.file], trace.names[callee.function]);
  return known != nullptr && known->reason == bottleneck.reason ? known->remedy : std::string_view();
}

}  // namespace

std::string_view job_noun(const JobSet& set) {
  if (set.source == JobSet::Source::profiler_steps) return "step";
  return set.source == JobSet::Source::period ? "iteration" : "job";
}

std::string percentage(Nanos part, Nanos whole) {
  const double percent = whole == Nanos{} ? 0 : 100 * (std::chrono::duration<double>(part) / whole);
  // Neither a little nor nearly all may read as none or all.
  const bool near_an_end = (percent > 0 && percent < 0.95) || (percent > 99.05 && percent < 100);
  if (near_an_end && (percent < 0.05 || percent > 99.95)) return percent < 1 ? "under 0.1%" : "over 99.9%";
  return fmt::format("{:.{}f}%", percent, near_an_end ? 1 : 0);
}

std::string remedy_of(const Analysis& analysis, const PathProfile& profile, const Bottleneck& bottleneck) {
  if (is_predicted_useless(analysis, profile, bottleneck)) return "";
  if (std::optional<std::string> predicted = predicted_remedy(analysis, profile, bottleneck))
    return *predicted;
  if (bottleneck.reason == Reason::contention) return remedy_for_contention(analysis, bottleneck);
  if (bottleneck.straggling) return straggler_remedy(analysis, *bottleneck.straggling);
  const std::optional<Instance> wait = wait_behind(analysis, bottleneck);
  if (wait && (wait->wait.cause == Cause::throttled || wait->wait.cause == Cause::host_function))
    return remedy_for(analysis, *wait);
  if (const std::string_view own = remedy_at_place(analysis.trace(), bottleneck); !own.empty())
    return std::string(own);
  if (std::string own = remedy_for_call(analysis.trace(), bottleneck.longest.call); !own.empty()) return own;
  const Op* op = bottleneck.longest.op;
  if (bottleneck.reason == Reason::launch_bound && op != nullptr && op->in_graph)
    return "one graph for the whole job, with fewer and larger nodes";
  return (needs_syncs_gone(analysis, profile, bottleneck) ? "fewer syncs first, and then " : "") +
         std::string(remedy_in(framework_of(analysis.trace()), bottleneck.reason));
}

Statement statement_of(const Report& report, const PathProfile& profile, const Bottleneck& bottleneck) {
  const std::string remedy = remedy_of(*report.analysis, profile, bottleneck);
  return {fmt::format("{} ({}) {}: {}.", format_time(bottleneck.gain),
                      percentage(bottleneck.gain, profile.job_time), name_of(bottleneck.reason),
                      phrase_of(report, profile, bottleneck)),
          (remedy.empty() ? "" : "Try: " + remedy + ". ") +
              outlook_sentences(*report.analysis, profile, bottleneck)};
}

std::string missing_evidence(const Analysis& analysis, const JobSet& set, const Bottleneck& bottleneck) {
  const Trace& trace = analysis.trace();
  if (bottleneck.reason == Reason::launch_bound &&
      !trace.processes[set.jobs.front().thread.process].launch_overhead)
    return "Tracing slows each launch, so an untraced run loses somewhat less to them.";
  if (bottleneck.reason == Reason::unknown && is_in_collective(trace, bottleneck))
    return unmatched_phrase(analysis);
  if (bottleneck.reason == Reason::unknown && bottleneck.longest.op == nullptr && bottleneck.longest.call)
    return "A call returned long after its GPU work had ended. Its thread may have been off its core.";
  const Place& place = bottleneck.place;
  const bool is_placed =
      place.what || place.line || (place.site && family_of(trace.names[*place.site]) != family_of(set.name));
  if (bottleneck.reason != Reason::host_code || is_placed) return "";
  const char* with_samples = trace.stacks.empty()
                                 ? "A recording with stacks, or NVTX ranges inside the job,"
                                 : "A program built with -g and not stripped, or NVTX ranges inside the job,";
  return fmt::format(
      "The trace does not show what the host did in those stretches. {} would.",
      trace.samples.empty() ? "A recording by gpuwait record, which samples its threads," : with_samples);
}

}  // namespace gpuwait
