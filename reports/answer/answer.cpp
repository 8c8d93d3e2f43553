#include "reports/answer/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/frameworks.hpp"
#include "analysis/waits/waits.hpp"
#include "reports/answer/bottleneck_wording.hpp"
#include "reports/answer/rank_wording.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/warnings.hpp"
#include "text/units.hpp"
#include "trace/mid_run.hpp"

namespace gpuwait {
namespace {

// A program with no greater gain than one part in this many is called healthy.
constexpr int healthy_part = 10;

std::string title_of(const Report& report, const JobSet& set) {
  return short_name(set.name) + PointLabels(report.trace()).at(set.trial);
}

std::string how_long(const Report& report, const JobSet& set, const JobTotals& totals) {
  const std::string mean = format_time(totals.job_time / totals.jobs);
  const std::string count = format_count(totals.jobs);
  const std::string how_many = how_often(*report.analysis, set, totals.jobs);
  if (set.source == JobSet::Source::whole_trace) {
    const char* why = set.repeating_ranges.empty() ? "No step repeats" : "No one range holds most launches";
    return totals.jobs == 1 ? fmt::format("{}, so all the GPU work is one job, which takes {}.", why, mean)
                            : fmt::format("{}, so each of {} processes is one job; they take {} on average.",
                                          why, count, mean);
  }
  if (set.source == JobSet::Source::period)
    return fmt::format("An iteration takes {} ({}, found by their repeating kernels).", mean, how_many);
  const bool is_guess =
      set.detected && set.source == JobSet::Source::range && watched_range_of(report.trace()) != set.name;
  return fmt::format("{} takes {} ({}{}).", title_of(report, set), mean, how_many,
                     is_guess ? "; this range holds most launches" : "");
}

std::string what_the_gpu_does(const JobTotals& totals) {
  const GpuTime& gpu = totals.gpu;
  const Nanos others = gpu.compute - totals.own_compute;
  const bool is_shared = others > gpu.span() / 50;
  std::string text = fmt::format("The GPU computes {}for {} of that", is_shared ? "its kernels " : "",
                                 percentage(is_shared ? totals.own_compute : gpu.compute, gpu.span()));
  if (is_shared) text += ", does other work for " + percentage(others, gpu.span());
  if (gpu.exposed_communication > gpu.span() / 20)
    text += ", only communicates for " + percentage(gpu.exposed_communication, gpu.span());
  if (gpu.exposed_copy > gpu.span() / 20)
    text += ", only copies for " + percentage(gpu.exposed_copy, gpu.span());
  return text + ", and is idle for " + percentage(gpu.idle, gpu.span()) + '.';
}

std::string where_compute_goes(const Analysis& analysis, const JobSet& set) {
  const Trace& trace = analysis.trace();
  std::map<NameId, Nanos> by_name;
  Nanos all{};
  for (const TimedJob& job : set.jobs) {
    for (const Op* op : job.counts() ? job.ops : std::span<const Op* const>()) {
      if (!runs_on_sms(*op) || is_collective(trace.names[op->name])) continue;
      Nanos time = op->ran.length();
      for (const Wait& wait : analysis.waits().of(*op))
        time -= wait.phase == Phase::running ? wait.when.length() : Nanos{};
      by_name[op->name] += time;
      all += time;
    }
  }
  std::vector<std::string> parts;
  for (; parts.size() < 3 && !by_name.empty() && all > Nanos{};) {
    const auto most = std::ranges::max_element(by_name, {}, [](const auto& each) { return each.second; });
    parts.push_back(
        fmt::format("{} ({})", short_name(trace.names[most->first]), percentage(most->second, all)));
    by_name.erase(most);
  }
  return parts.empty() ? "" : "Its kernels' time goes to " + joined(parts, ", ") + '.';
}

// Time in page faults passes for computing, so this matters most where a program looks healthy.
std::string unseen_faults_sentence(const Trace& trace) {
  if (trace.provenance.evidence.contains(evidence::page_faults) ||
      (std::ranges::count(trace.calls, CallKind::managed_allocation, &Call::kind) == 0 &&
       std::ranges::none_of(trace.ops, &Op::is_migration)))
    return "";
  return "It uses managed memory, and this trace has no page faults, so any time in them counts as "
         "computing. gpuwait record keeps them, and so does nsys with --cuda-um-gpu-page-faults=true.";
}

std::string pause_phrase(const Trace& trace, const PathProfile& profile) {
  const Pause& pause = profile.between.value();
  return fmt::format("{} of it for {}", format_time(pause.time / std::max<std::int64_t>(profile.jobs - 1, 1)),
                     reason_text(trace, pause.reason, pause.place));
}

// A thread that sleeps there may only be waiting for the next request.
bool works_between_jobs(const PathProfile& profile) {
  return profile.between && profile.between->reason != Reason::blocked &&
         profile.between->time > profile.job_time * profile.jobs / 2;
}

std::string health_sentence(const Trace& trace, const PathProfile& profile) {
  if (works_between_jobs(profile)) {
    return fmt::format("There is little to gain inside it. But {} lie between one and the next, {}.",
                       format_time(profile.set->between / std::max<std::int64_t>(profile.jobs - 1, 1)),
                       pause_phrase(trace, profile));
  }
  if (!unseen_faults_sentence(trace).empty()) return "No wait that the trace shows costs it as much as 10%.";
  if (profile.compute < profile.job_time / 2) return "No one fix would shorten it by as much as 10%.";
  if (profile.bottlenecks.empty()) return "It is healthy: no wait costs it as much as 2%.";
  const Bottleneck& first = profile.bottlenecks.front();
  return fmt::format("It is healthy: the most to gain is {} ({}), from {}.",
                     percentage(first.gain, profile.job_time), format_time(first.gain),
                     name_of(first.reason));
}

// What sets the slowest jobs apart; empty if it is only more of a typical one's trouble.
std::string trouble_of_slowest(const Trace& trace, const PathProfile& profile, const Bottleneck* usual) {
  const std::optional<Bottleneck>& slow = profile.slowest.bottleneck;
  const Nanos least = profile.slowest.job_time / healthy_part;
  if (const Nanos more = profile.slowest.compute - profile.typical.compute;
      more > std::max(least, slow ? slow->gain : Nanos{}))
    return fmt::format("with {} more of compute", format_time(more));
  if (!slow || slow->gain < least) return "";
  if (usual != nullptr && usual->reason == slow->reason && usual->place == slow->place &&
      !is_healthy(profile))
    return "";
  return fmt::format("{} of it for {}", format_time(slow->gain),
                     reason_text(trace, slow->reason, slow->place));
}

std::string slowest_sentence(const Report& report, const PathProfile& profile) {
  const std::optional<Bottleneck>& typical = profile.typical.bottleneck;
  const Bottleneck* usual =
      typical && typical->gain >= profile.typical.job_time / healthy_part ? &*typical : nullptr;
  const std::string trouble = trouble_of_slowest(report.trace(), profile, usual);
  if (trouble.empty()) return "";
  return fmt::format("The slowest {} {}, {}. A typical one takes {}, and {}.",
                     profile.slowest.jobs == 1 ? "takes" : format_count(profile.slowest.jobs) + " take",
                     format_time(profile.slowest.job_time), trouble, format_time(profile.typical.job_time),
                     usual == nullptr ? "is healthy"
                                      : fmt::format("loses most to {} ({})", name_of(usual->reason),
                                                    format_time(usual->gain)));
}

std::vector<std::string> why_saved(const Trace& trace) {
  if (!trace.provenance.evidence.contains(saved_by_watch) || trace.provenance.notes.empty()) return {};
  return {trace.provenance.notes.front()};
}

std::string repeating_ranges_sentence(const JobSet& set) {
  constexpr std::size_t most_names = 5;
  if (set.repeating_ranges.empty()) return "";
  std::vector<std::string> names;
  for (const std::string& name : set.repeating_ranges) {
    if (names.size() < most_names) names.push_back(short_name(name));
  }
  if (const std::size_t more = set.repeating_ranges.size() - names.size(); more > 0)
    names.push_back(fmt::format("and {} more", more));
  return "These ranges repeat: " + joined(names, ", ") +
         ". Give --range for each that is a step or a request.";
}

std::string untraced_sentence(const PathProfile& profile) {
  if (!profile.untraced || profile.job_time - *profile.untraced < profile.job_time / 50) return "";
  const bool is_in_gain =
      !is_healthy(profile) &&
      std::ranges::count(profile.bottlenecks, Reason::launch_bound, &Bottleneck::reason) > 0;
  return fmt::format("Untraced, it would take about {}: recording adds an estimated {} (profiler){}.",
                     format_time(*profile.untraced), format_time(profile.job_time - *profile.untraced),
                     is_in_gain ? ", which launch_bound's gain includes" : "");
}

std::string set_apart_sentence(const Trace& trace, const PathProfile& profile, std::int64_t ranks) {
  const JobSet& set = *profile.set;
  const std::int64_t first_jobs =
      (std::ranges::count_if(set.jobs, &TimedJob::is_start_up) + ranks - 1) / ranks;
  std::vector<std::string> parts;
  if (set.source != JobSet::Source::whole_trace && (set.detected || set.jobs.size() > 1) &&
      set.start_up > (first_jobs > 0 ? Nanos{} : profile.job_time)) {
    parts.push_back(format_time(set.start_up) + " of start-up" +
                    (first_jobs > 0
                         ? ", with the first " + (first_jobs == 1 ? std::string(job_noun(set))
                                                                  : counted(first_jobs, job_noun(set)))
                         : ""));
  }
  if (!set.trial && !(is_healthy(profile) && works_between_jobs(profile)) &&
      set.between > profile.job_time * profile.jobs / healthy_part)
    parts.push_back(fmt::format(
        "{} between one {} and the next{}{}",
        format_time(set.between / std::max<std::int64_t>(profile.jobs - 1, 1)), job_noun(set),
        profile.between ? " (" + pause_phrase(trace, profile) + ')' : "",
        set.ops_between >= profile.jobs - 1
            ? ", in which its thread uses the GPU too; a range around the whole loop body would explain that"
            : ""));
  return parts.empty() ? "" : "Set apart: " + joined(parts, "; ") + '.';
}

// The parts of an answer that give way when it is too long, the least important first.
struct Optional {
  std::vector<std::string> other_sets;
  std::vector<std::string> remarks;
  std::vector<Statement> bottlenecks;
  std::vector<std::string> warnings;

  bool shorten() {
    const auto drop = [](auto& list, std::size_t kept) {
      const bool has_more = list.size() > kept;
      if (has_more) list.pop_back();
      return has_more;
    };
    return drop(other_sets, 4) || drop(bottlenecks, 3) || drop(warnings, 2) || drop(other_sets, 0) ||
           drop(bottlenecks, 2) || drop(remarks, 0) || drop(bottlenecks, 1) || drop(warnings, 1);
  }
};

}  // namespace

bool is_healthy(const PathProfile& profile) {
  return profile.bottlenecks.empty() || profile.bottlenecks.front().gain < profile.job_time / healthy_part;
}

std::vector<const PathProfile*> profiles_of(const Report& report, const std::optional<std::string>& task) {
  std::vector<const PathProfile*> profiles;
  for (const PathProfile& profile : report.analysis->paths()) {
    if (profile.jobs > 0 && (!task || (profile.set->trial && profile.set->name == task)))
      profiles.push_back(&profile);
  }
  // A gain counts by its size and by its share, so that neither a long job's trifle nor a tiny job leads.
  std::ranges::stable_sort(profiles, std::greater{}, [](const PathProfile* profile) {
    const auto gain =
        static_cast<double>(is_healthy(*profile) ? 0 : profile->bottlenecks.front().gain.count());
    return gain * gain / static_cast<double>(std::max<Nanos::rep>(profile->job_time.count(), 1));
  });
  return profiles;
}

std::string how_often(const Analysis& analysis, const JobSet& set, std::int64_t jobs) {
  const std::int64_t ranks = ranks_in(set, analysis);
  const std::int64_t each = (jobs + (ranks / 2)) / ranks;
  return (each == 1 ? "once" : format_count(each) + " of them") +
         (ranks > 1 ? fmt::format(" on each of {} ranks", analysis.collectives().participants().all.size())
                    : "");
}

std::string job_time_sentence(const Report& report, const JobSet& set) {
  const JobTotals totals = totals_of(set, *report.analysis);
  return totals.jobs == 0 ? "" : how_long(report, set, totals) + ' ' + what_the_gpu_does(totals);
}

std::string brief_sentence(const Report& report, const PathProfile& profile) {
  const std::string takes =
      fmt::format("{} takes {}", title_of(report, *profile.set), format_time(profile.job_time));
  if (is_healthy(profile)) return takes + ", with little to gain.";
  const Bottleneck& first = profile.bottlenecks.front();
  return fmt::format("{}, {} of it for {}{}.", takes, format_time(first.gain), name_of(first.reason),
                     first.cause ? fmt::format(" ({})", name_of(*first.cause)) : "");
}

std::string answer_headline(const Report& report, const PathProfile& profile) {
  const std::string lead = job_time_sentence(report, *profile.set) + ' ';
  if (is_healthy(profile)) return lead + health_sentence(report.trace(), profile);
  const Statement first = statement_of(report, profile, profile.bottlenecks.front());
  return lead + first.sentence + ' ' + first.advice;
}

JobsAnswer answer_for(const Report& report, std::span<const PathProfile* const> profiles, std::size_t top,
                      std::size_t lines) {
  const PathProfile& profile = *profiles.front();
  Optional parts{.warnings = warnings_of(report, Notes::left_out)};
  if (is_healthy(profile))
    parts.bottlenecks.push_back(
        {health_sentence(report.trace(), profile), where_compute_goes(*report.analysis, *profile.set)});
  for (const Bottleneck& each : profile.bottlenecks) {
    // Recording's cost is nothing to fix, and has a sentence of its own.
    const bool is_recording =
        each.reason == Reason::profiler && profile.untraced && !parts.bottlenecks.empty();
    if (is_healthy(profile) || parts.bottlenecks.size() == top || is_recording) continue;
    Statement& statement = parts.bottlenecks.emplace_back(statement_of(report, profile, each));
    statement.sentence = fmt::format("{}. {}", parts.bottlenecks.size(), statement.sentence);
  }
  parts.remarks = {unseen_faults_sentence(report.trace()),
                   untraced_sentence(profile),
                   slowest_sentence(report, profile),
                   set_apart_sentence(report.trace(), profile, ranks_in(*profile.set, *report.analysis)),
                   is_healthy(profile)
                       ? ""
                       : missing_evidence(*report.analysis, *profile.set, profile.bottlenecks.front()),
                   ranks_sentence(*report.analysis)};
  if (profile.jobs == 1 && std::ranges::count(profile.bottlenecks, Reason::compile, &Bottleneck::reason) > 0)
    parts.remarks.emplace_back(
        "This one job loads code, so some of its time may be start-up that a later job would not have.");
  std::erase(parts.remarks, "");
  for (const PathProfile* other : profiles.subspan(1)) {
    if (parts.other_sets.size() < lines) parts.other_sets.push_back(brief_sentence(report, *other));
  }

  std::vector<std::string> lead = why_saved(report.trace());
  lead.push_back(job_time_sentence(report, *profile.set));
  if (std::string hint = repeating_ranges_sentence(*profile.set); !hint.empty())
    lead.push_back(std::move(hint));
  while (true) {
    std::vector<std::string> others = parts.other_sets;
    if (const std::int64_t more = std::ssize(profiles) - 1 - std::ssize(others); more > 0)
      others.push_back(fmt::format("{} more {} in bottlenecks.csv; --task chooses one task.",
                                   format_count(more), more == 1 ? "is" : "are"));
    JobsAnswer answer{.lead = {.paragraphs = lead, .indent = {0, 0}},
                      .bottlenecks = {.statements = parts.bottlenecks, .indent = {0, 3}},
                      .other_sets = {.paragraphs = others},
                      .remarks = {.paragraphs = parts.remarks},
                      .warnings = {.paragraphs = parts.warnings}};
    if (count_lines(answer.sections()) <= lines || !parts.shorten()) return answer;
  }
}

}  // namespace gpuwait
