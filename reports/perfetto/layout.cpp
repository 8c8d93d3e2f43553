#include "reports/perfetto/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/path/job_graph.hpp"
#include "reports/document/wording.hpp"
#include "reports/job_shares.hpp"
#include "reports/labels.hpp"

namespace gpuwait::perfetto {
namespace {

enum class Area : std::uint8_t { jobs, path, thread, task, stream, idle, turns, sm };

// What a track is about. A row takes as many tracks as its bars need.
struct Row {
  std::size_t group = 0;
  Area area = Area::thread;
  std::int64_t number = 0;
  bool waits = false;

  auto operator<=>(const Row&) const = default;
};

using Rows = std::map<Row, std::vector<Bar>>;

constexpr std::int64_t unknown_thread = -1;

Row thread_row(ProcessId process, std::optional<std::uint32_t> thread) {
  return {index_of(process), Area::thread, thread ? *thread : unknown_thread};
}

std::size_t group_of(const Trace& trace, DeviceId device) {
  return trace.processes.size() + index_of(device);
}

void add_ops(Rows& rows, const Explanation& explanation) {
  const Trace& trace = explanation.trace();
  std::vector<Time> last_start(trace.streams.size(), Time::min());
  for (const Op* op : explanation.index().by_start()) {
    const ProcessId process = trace.streams[op->stream].process;
    Row row{index_of(process), Area::stream, static_cast<std::int64_t>(op->stream)};
    rows[row].push_back({op, op->ran});
    if (op->launch) {
      const Row host = op->task && !op->thread
                           ? Row{row.group, Area::task, static_cast<std::int64_t>(*op->task)}
                           : thread_row(process, op->thread);
      rows[host].push_back({Launch{op}, *op->launch});
    }
    row.waits = true;
    const Time next_in_line = std::exchange(last_start[index_of(op->stream)], op->ran.start);
    for (const Wait& wait : explanation.waits().of(*op)) {
      Interval when = wait.when;
      // Drawn whole, a queue of a thousand ops would take a thousand tracks.
      if (wait.cause == Cause::stream_order) when.start = std::max(when.start, next_in_line);
      if (wait.phase != Phase::running && when.start < when.end)
        rows[row].push_back({Instance{op, wait}, when});
    }
  }
}

// A row of jobs is numbered by their set.
void add_jobs(Rows& rows, const Explanation& explanation, std::vector<IdleGap>& gaps) {
  const Analysis& analysis = explanation.analysis();
  IdleReasons reasons(*explanation.numbers().report, gaps);
  for (std::int64_t number = 0; const JobSet& set : analysis.jobs()) {
    for_each_job_graph(analysis, set, [&](const TimedJob& job, const JobGraph& graph) {
      const std::size_t group = index_of(job.thread.process);
      const std::vector<Segment> path = path_of(job, graph);
      rows[{group, Area::jobs, number}].push_back({JobOf{&set, &job}, job.time});
      for (const Segment& segment : path)
        rows[{group, Area::path, number}].push_back({OnPath{&job, segment}, segment.when});
      reasons.add(set, job, path);
    });
    ++number;
  }
  for (const IdleGap& gap : gaps)
    rows[{group_of(analysis.trace(), gap.device), Area::idle}].push_back({&gap, gap.when});
}

Rows rows_of(const Explanation& explanation, std::vector<IdleGap>& gaps) {
  const Trace& trace = explanation.trace();
  Rows rows;
  add_jobs(rows, explanation, gaps);
  for (const Range& range : trace.ranges)
    rows[thread_row(range.process, range.thread)].push_back({&range, range.open});
  for (const Call& call : trace.calls)
    rows[thread_row(call.process, call.thread)].push_back({&call, call.ran});
  add_ops(rows, explanation);
  for (const Slicing& slicing : explanation.numbers().report->summary().slicings) {
    for (const Slice& slice : slicing.slices)
      rows[{group_of(trace, slicing.device), Area::turns}].push_back({&slice, slice.turn});
  }
  for (const OpBlocks& recorded : trace.blocks) {
    const Op& op = trace.ops[recorded.op];
    const std::size_t group = group_of(trace, trace.streams[op.stream].device);
    for (std::size_t index = 0; const Block& block : recorded.blocks)
      rows[{group, Area::sm, block.sm}].push_back({BlockOf{&op, index++}, block.ran});
  }
  return rows;
}

std::string name_of(const Analysis& analysis, const Row& row) {
  const Trace& trace = analysis.trace();
  switch (row.area) {
    case Area::jobs:
    case Area::path:
      return job_name(analysis.jobs().begin()[row.number]) +
             (row.area == Area::jobs ? ": jobs" : ": critical path");
    case Area::idle:
      return "idle";
    case Area::thread:
      return row.number == unknown_thread ? "threads" : fmt::format("thread {}", row.number);
    case Area::task:
      return "thread of " + trace.tasks[static_cast<TaskId>(row.number)].name;
    case Area::stream: {
      const Stream& stream = trace.streams[static_cast<StreamId>(row.number)];
      return (stream.number ? "" : "stream ") + stream_label(trace, stream) + (row.waits ? ": waits" : "");
    }
    case Area::turns:
      return "time slices";
    case Area::sm:
      break;
  }
  return fmt::format("SM {:03}", row.number);
}

// Hands out a row's tracks to bars that come in the order of their start.
class Lanes {
 public:
  explicit Lanes(bool may_nest) : may_nest_(may_nest) {}

  std::size_t place(Interval when) {
    for (std::size_t lane = 0;; ++lane) {
      if (lane == open_.size()) open_.emplace_back();
      std::vector<Time>& ends = open_[lane];
      while (!ends.empty() && ends.back() <= when.start) ends.pop_back();
      if (!ends.empty() && !(may_nest_ && when.end <= ends.back())) continue;
      ends.push_back(when.end);
      return lane;
    }
  }
  [[nodiscard]] std::size_t size() const { return open_.size(); }

 private:
  bool may_nest_;
  std::vector<std::vector<Time>> open_;  // by lane: the ends of the bars that are open, the innermost last
};

void add_row(Layout& layout, const Explanation& explanation, const Row& row, std::vector<Bar> bars) {
  std::ranges::stable_sort(bars, {},
                           [](const Bar& bar) { return std::pair(bar.when.start, -bar.when.length()); });
  Lanes lanes(row.area == Area::thread || row.area == Area::task);
  for (Bar& bar : bars) {
    bar.track = layout.tracks.size() + lanes.place(bar.when);
    layout.bars.push_back(bar);
    const Op* const* op = std::get_if<const Op*>(&bar.subject);
    if (op == nullptr) continue;
    for (const Wait& wait : explanation.waits().of(**op)) {
      if (wait.phase == Phase::running) layout.bars.push_back({Instance{*op, wait}, wait.when, bar.track});
    }
  }
  const std::string name = name_of(explanation.analysis(), row);
  for (std::size_t lane = 0; lane < lanes.size(); ++lane)
    layout.tracks.push_back({row.group, lane == 0 ? name : fmt::format("{} ({})", name, lane + 1)});
}

// A scenario may start a process of the same name for each of its trials.
std::vector<std::string> process_names(const Trace& trace) {
  std::map<ProcessId, std::set<TrialId>> trials;
  for (const Task& task : trace.tasks) trials[task.process].insert(task.trial);
  const PointLabels labels(trace);
  std::vector<std::string> names;
  for (const Process& process : trace.processes) {
    const std::set<TrialId>& served = trials[trace.processes.id_of(process)];
    names.push_back(process.name + (served.size() == 1 ? labels.at(*served.begin()) : ""));
  }
  return names;
}

}  // namespace

Layout lay_out(const Explanation& explanation) {
  const Trace& trace = explanation.trace();
  Layout layout{.groups = process_names(trace), .gaps = idle_gaps(explanation.analysis())};
  for (const Device& device : trace.devices)
    layout.groups.push_back(fmt::format("GPU {}: {}", device.ordinal, device.name));
  for (auto& [row, bars] : rows_of(explanation, layout.gaps))
    add_row(layout, explanation, row, std::move(bars));
  return layout;
}

}  // namespace gpuwait::perfetto
