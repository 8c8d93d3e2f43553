#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "analysis/gate/gate.hpp"
#include "analysis/ranks/collectives.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// A recording that starts while work is queued lacks the launches of each stream's first ops. A launch that
// is missing later in a stream was lost.
bool lacks_a_launch_inside(const TraceIndex& index) {
  std::vector<bool> begun(index.trace().streams.size());
  for (const Op* op : index.by_start()) {
    if (!op->launch && begun[index_of(op->stream)]) return true;
    if (op->launch) begun[index_of(op->stream)] = true;
  }
  return false;
}

// Every counter, known or not, is a doubt unless what it counts leaves the remaining samples unbiased.
bool is_doubt(std::string_view name, std::int64_t count, const TraceIndex& index) {
  if (count == 0 || name == counter::jobs_never_launched || name == counter::kernels_outside_turns ||
      name == counter::ops_unobserved || name == counter::gpus_matched_by_number ||
      name == counter::gpus_told_apart || name == counter::samples_torn)
    return false;
  // The edges of a window cut off no more than a command queue holds.
  const std::int64_t most_cut_off = 1024 * std::max<std::int64_t>(std::ssize(index.trace().processes), 1);
  if (name == counter::launches_without_op) return count > most_cut_off;
  return name != counter::ops_without_launch || count > most_cut_off || lacks_a_launch_inside(index);
}

// Context-switch events show the turns of processes that were not traced.
bool has_foreign_turns(const Trace& trace) {
  std::set<ProcessId> traced;
  for (const Stream& stream : trace.streams) traced.insert(stream.process);
  Interval work{Time::max(), Time::min()};
  for (const Op& op : trace.ops) work = {std::min(work.start, op.ran.start), std::max(work.end, op.ran.end)};
  return std::ranges::any_of(trace.turns, [&](const Turn& turn) {
    return !traced.contains(turn.process) && turn.held.overlaps(work);
  });
}

std::string gpus_of(const Trace& trace) {
  std::set<std::string> names;
  for (const Device& device : trace.devices) {
    if (!device.name.empty()) names.insert(device.name);
  }
  return fmt::format("{}", fmt::join(names, " and "));
}

template <class Describe>
void add_difference(std::vector<std::string>& sentences, std::string_view what, const Trace& now,
                    const Trace& then, const Describe& describe) {
  const std::string ours = describe(now);
  const std::string theirs = describe(then);
  if (ours.empty() || theirs.empty() || ours == theirs) return;
  sentences.push_back(
      fmt::format("The baseline is from another {}: {}, against {} here.", what, theirs, ours));
}

auto version_of(const char* part) {
  return [part](const Trace& trace) {
    const auto found = trace.provenance.versions.find(part);
    return found == trace.provenance.versions.end() ? "" : found->second;
  };
}

// Its name and its --set options, but not its seed: a check draws new ones.
std::string scenario_of(const Trace& trace) {
  if (!trace.provenance.scenario) return "a recorded program";
  std::string text = trace.provenance.scenario->name;
  for (const std::string& each :
       std::set(trace.provenance.scenario->overrides.begin(), trace.provenance.scenario->overrides.end())) {
    if (!each.starts_with("seed=")) text += " --set " + each;
  }
  return text;
}

// Line ends and a byte order mark depend on the editor.
std::string text_of(const Trace& trace) {
  std::string text = trace.provenance.scenario.value_or(ScenarioSource{}).text;
  if (text.starts_with("\ufeff")) text.erase(0, 3);
  std::erase(text, '\r');
  return text;
}

std::vector<std::string> without_repeats(const std::vector<std::string>& all) {
  std::vector<std::string> kept;
  std::ranges::copy_if(all, std::back_inserter(kept),
                       [&](const std::string& each) { return std::ranges::count(kept, each) == 0; });
  return kept;
}

}  // namespace

std::vector<std::string> doubts_about(RunSet run_set) {
  std::vector<std::string> doubts;
  for (const Observation& run : run_set) {
    const Trace& trace = run.trace();
    if (trace.provenance.partial) doubts.push_back("is partial: " + *trace.provenance.partial);
    for (const auto& [name, count] : trace.counters) {
      if (is_doubt(name, count, run.index()))
        doubts.push_back(fmt::format("has {} = {}: {}", name, format_count(count), describe_counter(name)));
    }
    if (!run.summary().interference.empty() || has_foreign_turns(trace))
      doubts.emplace_back("shows a foreign process on the GPU; `gpuwait doctor` looks for other users");
    if (std::ranges::any_of(run.summary().slicings,
                            [](const Slicing& each) { return each.overlap > Nanos{}; }))
      doubts.emplace_back("has contexts that should take turns and did not, as under a foreign MPS server");
  }
  return without_repeats(doubts);
}

bool lack_different_ranks(RunSet checked, RunSet baseline) {
  std::set<std::size_t> counts;
  bool lacks_some = false;
  for (const RunSet run_set : {checked, baseline}) {
    for (const Observation& run : run_set) {
      const Participants& participants = run.analysis().collectives().participants();
      counts.insert(participants.all.size());
      lacks_some = lacks_some || participants.lacks_ranks();
    }
  }
  return lacks_some && counts.size() > 1;
}

std::vector<std::string> differences_between(RunSet checked, RunSet baseline) {
  std::vector<std::string> sentences;
  for (const Observation& ours : checked) {
    for (const Observation& theirs : baseline) {
      const Trace& now = ours.trace();
      const Trace& then = theirs.trace();
      add_difference(sentences, "GPU", now, then, gpus_of);
      const bool exact = !version_of("driver")(now).empty() && !version_of("driver")(then).empty();
      add_difference(sentences, "driver", now, then, version_of(exact ? "driver" : "cuda_driver"));
      add_difference(sentences, "collector", now, then,
                     [](const Trace& trace) { return trace.provenance.collector; });
      add_difference(sentences, "scenario", now, then, scenario_of);
      if (scenario_of(now) == scenario_of(then) && text_of(now) != text_of(then))
        sentences.emplace_back(
            "The baseline is from another scenario: the name is the same, but the file differs.");
    }
  }
  return without_repeats(sentences);
}

}  // namespace gpuwait
