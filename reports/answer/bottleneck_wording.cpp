#include "reports/answer/bottleneck_wording.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/frameworks.hpp"
#include "analysis/waits/diagnosis.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/remedies.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// The wait that the bottleneck's longest segment is a part of.
std::optional<Instance> wait_behind(const Report& report, const Bottleneck& bottleneck) {
  const Segment& longest = bottleneck.longest;
  if (longest.op == nullptr || !longest.cause) return std::nullopt;
  for (const Wait& wait : report.analysis->waits().of(*longest.op)) {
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
  const std::optional<Instance> instance = wait_behind(report, bottleneck);
  if (!instance && bottleneck.longest.cause == Cause::memory_wait)
    return "a sync waits for a value in memory or a semaphore, in " +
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

std::string host_code_phrase(const Trace& trace, const PathProfile& profile, const Bottleneck& bottleneck,
                             const std::string& in_place) {
  const Segment& longest = bottleneck.longest;
  std::string text = "the GPU has nothing to do during long stretches of host work" + in_place;
  if (bottleneck.jobs < profile.jobs)
    text += fmt::format(", in {} of {}", format_count(bottleneck.jobs),
                        counted(profile.jobs, job_noun(*profile.set)));
  return text + fmt::format(". The longest is {}, at {:.3f} s{}", format_time(longest.when.length()),
                            std::chrono::duration<double>(longest.when.start.time_since_epoch()).count(),
                            longest.op == nullptr
                                ? ""
                                : ", before the launch of " + readable_label(trace, *longest.op));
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
    case Reason::launch_bound:
      return fmt::format("the host launches its {} more slowly than the GPU finishes them{}",
                         counted(profile.ops / profile.jobs, "op"), trace.frames.empty() ? "" : mostly);
    case Reason::sync:
      return "the host waits for the GPU" + in_place + ", and the GPU then has nothing queued";
    case Reason::allocation:
      return "the GPU runs dry while the host allocates or frees memory" + mostly;
    case Reason::input:
      return "the GPU has nothing to do while the host waits for a batch" + in_place;
    case Reason::compile:
      return "the GPU waits while code is compiled or loaded" + mostly;
    case Reason::page_fault:
      return "its kernels stand still for pages of managed memory" + mostly;
    case Reason::throttled:
      return "its kernels take longer " +
             cause_phrase(*report.analysis, wait_behind(report, bottleneck).value());
    case Reason::host_code:
      if (bottleneck.cause == Cause::host_function)
        return "its stream waits for a host function" + (was_run(trace, bottleneck.longest) ? "" : in_place);
      return host_code_phrase(trace, profile, bottleneck, in_place);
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

std::string remedy_for_contention(const Report& report, const Bottleneck& bottleneck) {
  const std::optional<Instance> instance = wait_behind(report, bottleneck);
  if (!instance && bottleneck.longest.cause == Cause::memory_wait) return "writing the value sooner";
  if (!instance)
    return "waiting for its own stream, and not for the whole device, if it needs nothing of that work";
  const Framework framework = framework_of(report.trace());
  if (instance->wait.cause == Cause::dispatch_order && !instance->op->in_graph && framework != Framework::jax)
    return fmt::format("a stream of higher priority for this work: {}. It then waits for one block only",
                       priority_in(framework));
  return remedy_for(*report.analysis, *instance);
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

std::string place_text(const Trace& trace, const Place& place, bool whole) {
  const auto fitted = [&](const std::string& name) { return whole ? name : short_name(name); };
  const std::string what = place.what ? fitted(trace.names[*place.what]) : "";
  std::string site = place.site ? trace.names[*place.site] : "";
  site = fitted(place.site_is_numbered ? family_of(site) : site);
  return what.empty() || site.empty() ? what + site : fmt::format("{} ({})", what, site);
}

std::string remedy_of(const Report& report, const Bottleneck& bottleneck) {
  if (bottleneck.reason == Reason::contention) return remedy_for_contention(report, bottleneck);
  const std::optional<Instance> wait = wait_behind(report, bottleneck);
  if (wait && (wait->wait.cause == Cause::throttled || wait->wait.cause == Cause::host_function))
    return remedy_for(*report.analysis, *wait);
  if (std::string own = remedy_for_call(report.trace(), bottleneck.longest.call); !own.empty()) return own;
  const Op* op = bottleneck.longest.op;
  if (bottleneck.reason == Reason::launch_bound && op != nullptr && op->in_graph)
    return "one graph for the whole job, with fewer and larger nodes";
  return std::string(remedy_in(framework_of(report.trace()), bottleneck.reason));
}

Statement statement_of(const Report& report, const PathProfile& profile, const Bottleneck& bottleneck) {
  const std::string remedy = remedy_of(report, bottleneck);
  return {fmt::format("{} ({}) {}: {}.", format_time(bottleneck.gain),
                      percentage(bottleneck.gain, profile.job_time), name_of(bottleneck.reason),
                      phrase_of(report, profile, bottleneck)),
          fmt::format("{}At best, it would take {}.", remedy.empty() ? "" : "Try: " + remedy + ". ",
                      format_time(profile.job_time - bottleneck.gain))};
}

std::string missing_evidence(const Trace& trace, const JobSet& set, const Bottleneck& bottleneck) {
  if (bottleneck.reason == Reason::launch_bound)
    return "Tracing slows each launch, so an untraced run loses somewhat less to them.";
  if (bottleneck.reason == Reason::unknown && is_in_collective(trace, bottleneck))
    return "The rank that spends least time in a collective is the one that the others wait for.";
  if (bottleneck.reason == Reason::unknown && bottleneck.longest.op == nullptr && bottleneck.longest.call)
    return "A call returned long after its GPU work had ended. Its thread may have been off its core.";
  const Place& place = bottleneck.place;
  const bool is_placed =
      place.what || (place.site && family_of(trace.names[*place.site]) != family_of(set.name));
  if (bottleneck.reason != Reason::host_code || is_placed) return "";
  return fmt::format("The trace does not show what the host did in those stretches. {} would.",
                     framework_of(trace) == Framework::pytorch
                         ? "NVTX ranges inside the job, or torch.profiler with with_stack=True,"
                         : "NVTX ranges inside the job");
}

}  // namespace gpuwait
