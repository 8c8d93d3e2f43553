#include "reports/summary/time_slicing.hpp"

#include <fmt/format.h>

#include <set>

#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// A smaller difference between duration and executing time is not worth a sentence.
constexpr double noticeable_stretch = 1.05;

struct Stretched {
  std::string who;
  double duration = 0;
  double executing = 0;

  [[nodiscard]] double factor() const { return duration / executing; }
};

std::optional<Stretched> most_stretched(const Report& report, const Slicing& slicing) {
  std::optional<Stretched> most;
  const auto consider = [&](std::span<const SummaryRow> rows, Stat stat) {
    for (const SummaryRow& row : rows) {
      const RowOwner& owner = row.owner;
      if (row.metric != Metric::executing || row.stat != stat || owner.device != slicing.device) continue;
      const SummaryRow* duration = find_row(rows, owner, Metric::duration, stat);
      if (duration == nullptr || row.estimate.value <= 0) continue;
      const Stretched each{
          owner.task.value_or(short_name(owner.kernel.value_or(""))) + (owner.step ? '.' + *owner.step : ""),
          duration->estimate.value, row.estimate.value};
      if (each.factor() > (most ? most->factor() : noticeable_stretch)) most = each;
    }
  };
  consider(rows_of(report.summary(), slicing.trial), Stat::p50);
  // A program's kernels of one name can be of any size, and the short ones are never interrupted.
  for (const KernelGroup& kernel : report.summary().kernels)
    consider(rows_of(report.analysis->index(), kernel), Stat::max);
  return most;
}

std::string who_took_turns(const Slicing& slicing) {
  std::set<ProcessId> processes;
  for (const Slice& slice : slicing.slices) processes.insert(slice.process);
  return counted(slicing.contexts, std::ssize(processes) == slicing.contexts ? "process" : "context");
}

std::string time_of(double nanoseconds) { return format_value(nanoseconds, Unit::nanoseconds); }

// The median of all, or each process's where there is no common one.
std::string turn_lengths(const Report& report, const RowOwner& device) {
  std::vector<std::string> lengths;
  for (const SummaryRow& row : rows_of(report.summary(), device.trial)) {
    if (row.metric != Metric::slice_length || row.stat != Stat::p50 || row.owner.device != device.device)
      continue;
    if (!row.owner.process) return time_of(row.estimate.value) + " (the median of all)";
    lengths.push_back(fmt::format("{} ({})", time_of(row.estimate.value),
                                  report.trace().processes[*row.owner.process].name));
  }
  return joined(lengths, " and ");
}

}  // namespace

std::vector<std::string> explain_time_slicing(const Report& report) {
  const Summary& summary = report.summary();
  const PointLabels labels(report.trace());
  std::vector<std::string> paragraphs;
  bool any_stretched = false;
  for (const Slicing& slicing : summary.slicings) {
    const RowOwner device{.trial = slicing.trial, .device = slicing.device};
    const std::string turns = turn_lengths(report, device);
    const SummaryRow* cost = find_row(summary, device, Metric::switch_cost, Stat::p50);
    if (slicing.overlap > Nanos{} || turns.empty() || cost == nullptr) continue;

    std::string text = fmt::format("{}{} took turns of {}, and each switch cost {}.", who_took_turns(slicing),
                                   labels.at(slicing.trial), turns, time_of(cost->estimate.value));
    if (const std::optional<Stretched> stretched = most_stretched(report, slicing)) {
      any_stretched = true;
      text += fmt::format(" A kernel of {} executed for {}, but a profiler shows {}: {} times as long.",
                          stretched->who, time_of(stretched->executing), time_of(stretched->duration),
                          format_value(stretched->factor(), Unit::ratio));
    }
    if (!slicing.from_probes) {
      text +=
          " These turns come from context-switch events and include part of each switch, so the turns and "
          "the executing time read a little long, and the switches short.";
    }
    paragraphs.push_back(text);
  }
  if (paragraphs.empty()) return paragraphs;

  std::string why = "Time slicing: the GPU ran one context at a time, and their turns never overlapped.";
  why += any_stretched
             ? " A profiler records only a kernel's start and its end, and between the two lie the other "
               "contexts' turns and the switches. So it shows the kernels as overlapping and each as "
               "taking longer, although they never executed together."
             : " Work that is launched in another context's turn waits for its own.";
  paragraphs.insert(paragraphs.begin(), why);
  return paragraphs;
}

}  // namespace gpuwait
