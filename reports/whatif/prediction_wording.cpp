#include "reports/whatif/prediction_wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/replay/forecasts.hpp"
#include "reports/document/short_name.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

std::string_view source_text(Provided source) {
  return std::to_array<std::string_view>({"assumed", "from the trace", "from the survey", "as given"})
      .at(index_of(source));
}

std::string time_and_source(const Constant<Nanos>& constant) {
  return fmt::format("{} ({})", format_time(constant.value), source_text(constant.source));
}

std::string bandwidth_premise(Constant<double> bandwidth, const Prediction& prediction) {
  for (const Change& change : prediction.changes) {
    if (change.kind == Change::Kind::pinned && change.amount > 0)
      bandwidth = {change.amount, Provided::by_user};
  }
  return fmt::format("Pinned copies move {} ({}{}).", format_value(bandwidth.value, Unit::bytes_per_second),
                     source_text(bandwidth.source),
                     bandwidth.source == Provided::assumed ? "; pinned=25GB/s sets it" : "");
}

}  // namespace

std::string party_title(const Trace& trace, const Workload::Party& party) {
  const JobSet& set = *party.set;
  if (set.source == JobSet::Source::period) return "an iteration";
  if (set.source == JobSet::Source::whole_trace) return "the GPU work";
  if (!party.is_other_work) return short_name(set.name);
  const ThreadKey thread = set.jobs.front().thread;
  const std::string number = thread.number ? fmt::format("thread {}", *thread.number) : "an unknown thread";
  return fmt::format("the other work ({}{})", number,
                     trace.processes.size() > 1 ? " of " + trace.processes[thread.process].name : "");
}

std::string predicted_text(const Outlook::Figure& figure) {
  const std::string low = format_time(figure.low);
  const std::string high = format_time(figure.high);
  return format_time(figure.predicted) + (low == high ? "" : fmt::format(" ({} to {})", low, high));
}

std::string gain_text(const Outlook::Figure& figure) {
  const double gain = figure.gain();
  if (std::abs(gain) < least_predicted_gain) return "about the same";
  if (gain < -1) return fmt::format("{:.1f} times as long", 1 - gain);
  return fmt::format("{:.{}f}% {}", 100 * std::abs(gain), gain > 0.99 ? 1 : 0, gain > 0 ? "less" : "more");
}

std::string error_text(const Outlook::Figure& figure) {
  const double error = 100 * figure.error();
  return std::abs(error) < 0.05 ? "within 0.1%"
                                : fmt::format("{:.1f}% {}", std::abs(error), error > 0 ? "more" : "less");
}

std::string obstacle_text(const Trace& trace, const Prediction& prediction) {
  switch (prediction.obstacle.value()) {
    case Obstacle::no_jobs:
      return "there is no whole job with GPU work to replay";
    case Obstacle::cycle:
      return "the trace's dependencies form a cycle, so it cannot be replayed";
    case Obstacle::jobs_queue:
      return "its jobs queue for one thread that launches their work, which the replay cannot model. Put a "
             "range "
             "around that thread's batches, and name it with --range";
    case Obstacle::no_launches:
      return "the trace lacks the launch calls of much of its work, so it does not show what the host did. "
             "gpuwait record keeps them";
    case Obstacle::no_shapes:
      return "the trace lacks the grids, registers or shared memory of its kernels, or the GPU's limits, so "
             "it does not show what fits on an SM. gpuwait record keeps them";
    case Obstacle::no_sizes:
      return "the trace does not say which copies are pageable, or how large they are. gpuwait record keeps "
             "both";
    case Obstacle::unknown_partition:
      return "some work already has SMs of its own, and the trace does not say how many";
    case Obstacle::no_sms_left:
      return "the partitions would leave no SM for any other work";
    case Obstacle::grid_too_large:
      return "a cooperative grid would no longer fit on its SMs at once, so its launch would fail";
    case Obstacle::no_evidence:
      return "this trace cannot show time of that reason, which counts as host_code or compute in it. "
             "gpuwait record keeps the evidence";
    case Obstacle::unmatched_ranks:
      return "only the other ranks' traces can tell a transfer from a wait for them; name those too";
    case Obstacle::no_such_work:
      return "that work has no jobs here";
    case Obstacle::replay_is_off:
      break;
  }
  const Outlook& worst = *std::ranges::max_element(prediction.outlooks, {}, [](const Outlook& each) {
    return each.party->is_other_work ? 0 : std::abs(each.mean().error());
  });
  return fmt::format(
      "with no change the replay of {} is off by more than {:.0f}%, so something that the model lacks "
      "decides its time. gpuwait explain says what the trace shows",
      party_title(trace, *worst.party), 100 * most_replay_error);
}

std::string premise_text(Premise premise, const Model& model, const Prediction& prediction) {
  const Constants& constants = model.constants;
  switch (premise) {
    case Premise::slices:
      return fmt::format("A time slice lasts {}, and a switch {}.", time_and_source(constants.slice),
                         time_and_source(constants.switch_cost));
    case Premise::spread:
      return fmt::format("The blocks of a wave end within {:g}% of their time of each other ({}).",
                         100 * constants.spread.value,
                         constants.spread.source == Provided::assumed ? "assumed" : "fitted to the trace");
    case Premise::bandwidth:
      return bandwidth_premise(constants.pinned_bandwidth, prediction);
    case Premise::graph:
      return fmt::format(
          "A graph starts {} after its launch begins, and its nodes follow each other within {}. Its shapes "
          "and addresses must be the same in every job.",
          time_and_source(constants.graph_latency), time_and_source(constants.queued_gap));
    case Premise::several_graphs:
      return "A graph cannot hold a wait of the host, so there is one for each stretch between two syncs.";
    case Premise::partition:
      return fmt::format(
          "A partition has a multiple of {} SMs ({}), the other work gets the rest, and every kernel keeps "
          "its grid.",
          constants.partition_step.value, source_text(constants.partition_step.source));
    case Premise::split_is_free:
      return "Shorter blocks do the same work in the same time.";
    case Premise::equal_priorities:
      return "Streams whose priority the trace lacks have the lowest.";
    case Premise::more_urgent:
      return "Some work passes the rest as if it had a higher priority than the trace states (fitted).";
    case Premise::own_sms:
      return "Some work runs as if it had SMs of its own, which the trace does not state (fitted).";
    case Premise::by_clock:
      return "Jobs that do not follow each other come by the clock.";
    case Premise::after_pauses:
      return "Each job comes a pause after the one before has ended, and not by the clock.";
    case Premise::fixed_collectives:
      break;
  }
  return "Collectives that lack a rank keep their measured time, with any wait for that rank.";
}

}  // namespace gpuwait
