#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "analysis/metrics/job_times.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/html/sections.hpp"
#include "reports/json/json_string.hpp"
#include "reports/stream_label.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t most_charts = 6;
constexpr std::size_t most_curves = 18;

struct Curve {
  std::string label;
  std::vector<Nanos> start_latency;
  std::vector<Nanos> response;

  void add(std::optional<Nanos> started, std::optional<Nanos> ended) {
    if (started) start_latency.push_back(*started);
    if (ended) response.push_back(*ended);
  }
};

struct Chart {
  std::string title;
  std::string_view sample = "job";
  std::vector<Curve> curves;
  int priority = 0;  // of its most urgent op
};

template <class Item>
Item& named(std::vector<Item>& items, std::string Item::* name, const std::string& text) {
  const auto found = std::ranges::find(items, text, name);
  return found != items.end() ? *found : items.emplace_back(Item{text});
}

std::vector<Chart> charts_of_jobs(const Explanation& explanation) {
  const Trace& trace = explanation.trace();
  const PointLabels labels(trace);
  std::vector<Chart> charts;
  for (const Task& task : trace.tasks) {
    const Trial& trial = trace.trials[task.trial];
    const std::span<const JobId> jobs = explanation.index().jobs_of(trace.tasks.id_of(task));
    if (trial.alone || jobs.empty()) continue;
    Chart& chart = named(charts, &Chart::title, task.name);
    Curve& curve = named(chart.curves, &Curve::label, labels.label(trial.point));
    for (const JobId job : jobs) {
      const JobTimes times = times_of(trace.jobs[job], explanation.index().ops_of(job));
      curve.add(times.start_latency, times.response);
      for (const Op* op : explanation.index().ops_of(job))
        chart.priority = std::min(chart.priority, trace.streams[op->stream].priority.value_or(0));
    }
  }
  std::ranges::stable_sort(charts, {}, &Chart::priority);
  for (const RangeLatency& range : explanation.numbers().report->summary().ranges) {
    Chart& chart = charts.emplace_back(Chart{range.name});
    for (const RangeSample& job : range.jobs) {
      named(chart.curves, &Curve::label, trace.processes[job.process].name)
          .add(job.times.start_latency, job.times.response);
    }
  }
  return charts;
}

// An op in no job is released when its launch call starts.
std::vector<Chart> charts_of_ops(const Trace& trace) {
  std::map<StreamId, Curve> streams;
  for (const Op& op : trace.ops) {
    if (op.launch) streams[op.stream].add(op.ran.start - op.launch->start, op.ran.end - op.launch->start);
  }
  std::vector<Chart> charts;
  for (auto& [id, curve] : streams) {
    curve.label = stream_label(trace, trace.streams[id]);
    Chart& chart = named(charts, &Chart::title, trace.processes[trace.streams[id].process].name);
    chart.sample = "op";
    chart.curves.push_back(std::move(curve));
  }
  return charts;
}

// Pairs of a latency and how many samples reach it: each of the longest, then ever fewer, down to the least.
void write_tail(std::ostream& out, std::vector<Nanos> samples) {
  std::ranges::sort(samples, std::greater{});
  out << '[';
  for (std::size_t rank = 1; rank < samples.size();
       rank += std::max<std::size_t>(1, std::min(rank / 10, samples.size() / 60))) {
    out << '[' << samples[rank - 1].count() << ',' << rank << "],";
  }
  if (!samples.empty()) out << '[' << samples.back().count() << ',' << samples.size() << ']';
  out << ']';
}

}  // namespace

Section tails_section(const Explanation& explanation) {
  std::vector<Chart> charts = charts_of_jobs(explanation);
  if (charts.empty()) charts = charts_of_ops(explanation.trace());
  Section section{.heading = "Latency tails"};
  if (charts.empty()) return section;

  std::int64_t left_out = 0;
  for (const Chart& chart : charts) left_out += std::ssize(chart.curves);
  charts.resize(std::min(charts.size(), most_charts));
  std::ostringstream json;
  for (Chart& chart : charts) {
    chart.curves.resize(std::min(chart.curves.size(), most_curves));
    left_out -= std::ssize(chart.curves);
    json << (&chart == charts.data() ? '[' : ',') << R"({"title":)" << JsonString{short_name(chart.title)}
         << R"(,"sample":)" << JsonString{chart.sample} << R"(,"curves":)";
    for (Curve& curve : chart.curves) {
      json << (&curve == chart.curves.data() ? '[' : ',') << R"({"label":)" << JsonString{curve.label};
      write_tail(json << R"(,"start_latency":)", std::move(curve.start_latency));
      write_tail(json << R"(,"response":)", std::move(curve.response));
      json << '}';
    }
    json << (chart.curves.empty() ? "[]}" : "]}");
  }
  section.widget = {"tails", json.str() + ']'};
  if (left_out > 0) {
    section.paragraphs.push_back(
        fmt::format("Left out: {}. The CSV files hold every sample.", counted(left_out, "more curve")));
  }
  return section;
}

}  // namespace gpuwait
