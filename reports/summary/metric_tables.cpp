#include "reports/summary/metric_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/ranks/collectives.hpp"
#include "reports/document/sheet.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t widest_parameters = 44;  // beyond this, rows name their point by its number
constexpr std::size_t longest_kernel_name = 48;
constexpr std::size_t longest_name_on_web_page = 160;
constexpr std::size_t web_page_width = 320;  // it wraps long names
constexpr std::size_t most_kernels = 20;
constexpr std::size_t most_kernels_in_full = 500;
constexpr double stretch_worth_a_column = 1.02;

using Owners = std::vector<RowOwner>;

class TableMaker {
 public:
  explicit TableMaker(const Numbering& numbers, Medium medium = Medium::terminal)
      : numbers_(&numbers),
        is_wide_(medium == Medium::web_page),
        trace_(&numbers.report->trace()),
        summary_(&numbers.report->summary()),
        labels_(*trace_) {
    std::size_t width = 0;
    for (const SheetColumn& column : parameter_columns(all_points())) width += width_of(column);
    by_number_ = width > widest_parameters || (width == 0 && trace_->points.size() > 1);
    if (by_number_ && width > 0) add_list_of_points();
  }

  void add_tasks() {
    const Owners owners = tasks_and_steps();
    add({keys(owners),
         {percentiles(owners, Metric::launch_latency),
          percentiles(owners, Metric::start_latency),
          percentiles(owners, Metric::response),
          {values(owners, Metric::slowdown, Stat::value)},
          {values(owners, Metric::throughput, Stat::value)},
          {values(owners, Metric::bandwidth, Stat::value)}},
         "The jobs of each task"});
    // The host's view stands in where the GPU's is unknown.
    const Owners unobserved =
        only(owners, [&](const RowOwner& owner) { return !median(owner, Metric::response); });
    add({keys(unobserved), {percentiles(unobserved, Metric::completion)}, "Jobs that only the host saw"});
    const Owners steps = only(owners, [](const RowOwner& owner) { return owner.step.has_value(); });
    add({keys(steps), {percentiles(steps, Metric::call_time)}, "The calls of each step"});
    add_stretched(owners);
  }

  void add_ranges() {
    Owners owners;
    for (const SummaryRow& row : summary_->rows) {
      if (row.owner.range && (owners.empty() || owners.back() != row.owner)) owners.push_back(row.owner);
    }
    add({keys(owners),
         {percentiles(owners, Metric::job_time), percentiles(owners, Metric::start_latency),
          percentiles(owners, Metric::response), percentiles(owners, Metric::completion)},
         "The jobs of each range"});
  }

  void add_kernels() {
    const Owners owners = busiest_kernels(most_kernels, false);
    add({keys(owners),
         {percentiles(owners, Metric::head_latency), percentiles(owners, Metric::launch_latency),
          percentiles(owners, Metric::duration)},
         "Kernels and copies, the busiest first"});
    add_stretched(owners);
  }

  void add_devices() {
    Owners owners;
    for (const SummaryRow& row : summary_->rows) {
      const RowOwner& owner = row.owner;
      if (owner.task || owner.range || owner.process || numbers_->is_alone(owner.trial)) continue;
      if (owners.empty() || owners.back() != owner) owners.push_back(owner);
    }
    add({keys(owners),
         {{values(owners, Metric::span, Stat::value), values(owners, Metric::compute, Stat::value),
           values(owners, Metric::exposed_communication, Stat::value),
           values(owners, Metric::exposed_copy, Stat::value), values(owners, Metric::idle, Stat::value)},
          {values(owners, Metric::concurrency, Stat::value),
           counts(owners, Metric::serialization, "contests", Stat::value),
           values(owners, Metric::serialization, Stat::value)},
          {counts(owners, Metric::slice_length, "turns"), values(owners, Metric::slice_length, Stat::p50)},
          {counts(owners, Metric::switch_cost, "switches"), values(owners, Metric::switch_cost, Stat::p50)}},
         "Each GPU's time"});

    Owners processes;
    for (const SummaryRow& row : summary_->rows) {
      if (row.metric == Metric::gpu_share && !numbers_->is_alone(row.owner.trial))
        processes.push_back(row.owner);
    }
    add({keys(processes),
         {{values(processes, Metric::gpu_share, Stat::value),
           counts(processes, Metric::slice_length, "turns"),
           values(processes, Metric::slice_length, Stat::p50)}},
         "Each process's turns on the GPU"});
  }

  void add_kernel_totals() {
    const Owners owners = busiest_kernels(most_kernels / 2, true);
    add_first({keys(owners),
               {{counts(owners, Metric::duration, "ops"), values(owners, Metric::total_time, Stat::value),
                 values(owners, Metric::time_share, Stat::value), values(owners, Metric::bytes, Stat::value),
                 values(owners, Metric::bandwidth, Stat::value)}}});
  }

  // The rows that have the first metric, with as many of the metrics as fit the page.
  void add_metrics(std::span<const Metric> metrics, bool of_steps) {
    Owners owners = tasks_and_steps();
    if (info(metrics.front()).scope >= Scope::process) {
      owners.clear();
      for (const SummaryRow& row : summary_->rows) {
        if (row.metric == metrics.front() && (owners.empty() || owners.back() != row.owner))
          owners.push_back(row.owner);
      }
    }
    const auto stat_of = [](Metric metric) { return info(metric).distribution ? Stat::p50 : Stat::value; };
    owners = only(owners, [&](const RowOwner& owner) {
      return !numbers_->is_alone(owner.trial) && (of_steps || !owner.step) &&
             row_of(owner, metrics.front(), stat_of(metrics.front())) != nullptr;
    });
    Sheet sheet{keys(owners)};
    for (const Metric metric : metrics) {
      if (!info(metric).distribution) {
        sheet.groups.push_back({values(owners, metric, Stat::value)});
      } else {
        sheet.groups.push_back(percentiles(owners, metric));
      }
    }
    add_first(sheet);
  }

  void add_every_row() {
    Owners owners;
    ColumnGroup group{{"metric"}, {"stat"}, {"value"}, {"samples"}};
    std::set<std::pair<std::optional<DeviceId>, std::optional<std::string>>> shown;
    for (const RowOwner& owner : busiest_kernels(most_kernels_in_full, true))
      shown.emplace(owner.device, owner.kernel);
    for_each_row(*numbers_->report->analysis, [&](const SummaryRow& row) {
      if (row.owner.kernel && !shown.contains({row.owner.device, row.owner.kernel})) return;
      owners.push_back(row.owner);
      group[0].cells.emplace_back(info(row.metric).name);
      group[1].cells.emplace_back(name_of(row.stat));
      group[2].cells.push_back(reading_cell(reading_of(row)));
      group[3].cells.push_back(format_count(row.samples));
    });
    add({keys(owners), {group}});
  }

  std::vector<TextTable> take() { return std::move(tables_); }

 private:
  void add(const Sheet& sheet) {
    for (TextTable& table : fit_to_page(sheet, is_wide_ ? web_page_width : page_width))
      tables_.push_back(std::move(table));
  }

  void add_first(const Sheet& sheet) {
    if (std::vector<TextTable> tables = fit_to_page(sheet); !tables.empty())
      tables_.push_back(std::move(tables.front()));
  }

  void add_stretched(const Owners& owners) {
    const Owners stretched = only(owners, [&](const RowOwner& owner) {
      const std::optional<double> duration = median(owner, Metric::duration);
      const std::optional<double> executing = median(owner, Metric::executing);
      return duration && executing && *duration > *executing * stretch_worth_a_column;
    });
    add({keys(stretched),
         {{counts(stretched, Metric::duration, "ops"), values(stretched, Metric::duration, Stat::p50),
           values(stretched, Metric::executing, Stat::p50)}},
         "Work that spent some of its duration off the GPU"});
  }

  void add_list_of_points() {
    Sheet sheet{{{"point"}}, {parameter_columns(all_points())}, "The points of the sweep"};
    for (const PointId point : all_points())
      sheet.keys[0].cells.push_back(std::to_string(numbers_->of(point)));
    add(sheet);
  }

  template <class Keep>
  static Owners only(Owners owners, const Keep& keep) {
    std::erase_if(owners, [&](const RowOwner& owner) { return !keep(owner); });
    return owners;
  }

  // By task and then by step, each in the order of its first appearance; runs alone come last.
  [[nodiscard]] Owners tasks_and_steps() const {
    Owners owners;
    std::map<std::pair<std::optional<std::string>, std::optional<std::string>>, std::size_t> order;
    for (const SummaryRow& row : summary_->rows) {
      if (!row.owner.task || row.owner.copy || (!owners.empty() && owners.back() == row.owner)) continue;
      order.try_emplace({row.owner.task, row.owner.step}, order.size());
      owners.push_back(row.owner);
    }
    std::ranges::stable_sort(owners, {}, [&](const RowOwner& owner) {
      return std::tuple(order[{owner.task, std::nullopt}], order[{owner.task, owner.step}],
                        numbers_->is_alone(owner.trial));
    });
    return owners;
  }

  [[nodiscard]] Owners busiest_kernels(std::size_t most, bool with_all_copies) {
    std::vector<const KernelGroup*> kernels;
    kernels.reserve(summary_->kernels.size());
    for (const KernelGroup& kernel : summary_->kernels) kernels.push_back(&kernel);
    std::ranges::stable_sort(kernels, std::greater{}, &KernelGroup::total);
    if (kernels.size() > most)
      kernel_header_ = fmt::format("kernel (the busiest {} of {})", most, format_count(std::ssize(kernels)));
    Owners owners;
    for (const KernelGroup* kernel : kernels) {
      const Op& first = *kernel->ops.front();
      if (owners.size() >= most && !(with_all_copies && first.kind == OpKind::copy && first.bytes)) continue;
      std::ranges::move(rows_of(numbers_->report->analysis->index(), *kernel),
                        std::back_inserter(kernel_rows_));
      owners.push_back(kernel_rows_.back().owner);
    }
    return owners;
  }

  [[nodiscard]] std::vector<PointId> all_points() const {
    std::vector<PointId> points;
    for (const Point& point : trace_->points) points.push_back(trace_->points.id_of(point));
    return points;
  }

  [[nodiscard]] ColumnGroup parameter_columns(const std::vector<PointId>& points) const {
    ColumnGroup columns;
    for (const std::string& name : labels_.names()) columns.push_back({name});
    for (const PointId point : points) {
      std::vector<std::string> cells = labels_.values(point);
      for (std::size_t i = 0; i < cells.size(); ++i) columns[i].cells.push_back(std::move(cells[i]));
    }
    return columns;
  }

  [[nodiscard]] std::string task_label(const RowOwner& owner) const {
    std::string label = owner.task.value_or("");
    if (owner.step) label += '.' + *owner.step;
    if (owner.copy) label += fmt::format(" (copy {})", *owner.copy);
    if (numbers_->is_alone(owner.trial)) label += label.empty() ? "(alone)" : " (alone)";
    return label;
  }

  [[nodiscard]] std::string device_label(DeviceId id) const {
    const Device& device = trace_->devices[id];
    const std::vector<Participant>& ranks = numbers_->report->analysis->collectives().participants().all;
    if (ranks.size() < 2 || std::ranges::count(ranks, &device, &Participant::device) != 1)
      return std::to_string(device.ordinal);
    return fmt::format("{} (rank {})", device.ordinal,
                       std::ranges::find(ranks, &device, &Participant::device)->rank);
  }

  [[nodiscard]] ColumnGroup keys(const Owners& owners) const {
    ColumnGroup columns{{"task"}, {"range"}, {kernel_header_}, {"process"}, {"device"}, {"point"}};
    std::vector<PointId> points;
    for (const RowOwner& owner : owners) {
      const bool show_device = owner.device && trace_->devices.size() > 1;
      const std::optional<std::int64_t> point = numbers_->point_of(owner.trial);
      columns[0].cells.push_back(task_label(owner));
      columns[1].cells.push_back(owner.range.value_or(""));
      columns[2].cells.push_back(owner.kernel.value_or(""));
      columns[3].cells.push_back(owner.process && !owner.task ? trace_->processes[*owner.process].name : "");
      columns[4].cells.push_back(show_device ? device_label(*owner.device) : "");
      columns[5].cells.push_back(by_number_ && point ? std::to_string(*point) : "");
      if (owner.trial) points.push_back(trace_->trials[*owner.trial].point);
    }
    columns[2].cells =
        distinct_short_names(columns[2].cells, is_wide_ ? longest_name_on_web_page : longest_kernel_name);
    if (!by_number_) {
      for (SheetColumn& column : parameter_columns(points)) columns.push_back(std::move(column));
    }
    return columns;
  }

  [[nodiscard]] const SummaryRow* row_of(const RowOwner& owner, Metric metric, Stat stat) const {
    return find_row(owner.kernel ? kernel_rows_ : rows_of(*summary_, owner.trial), owner, metric, stat);
  }

  [[nodiscard]] std::optional<double> median(const RowOwner& owner, Metric metric) const {
    const SummaryRow* row = row_of(owner, metric, Stat::p50);
    return row == nullptr ? std::nullopt : std::optional(row->estimate.value);
  }

  [[nodiscard]] SheetColumn values(const Owners& owners, Metric metric, Stat stat) const {
    SheetColumn column{.header = std::string(info(metric).name), .metric = metric};
    if (stat != Stat::value) column.header += fmt::format(" {}", name_of(stat));
    for (const RowOwner& owner : owners) {
      const SummaryRow* row = row_of(owner, metric, stat);
      column.cells.push_back(row == nullptr ? "" : reading_cell(reading_of(*row)));
    }
    return column;
  }

  [[nodiscard]] SheetColumn counts(const Owners& owners, Metric metric, std::string header,
                                   Stat stat = Stat::p50) const {
    SheetColumn column{std::move(header)};
    for (const RowOwner& owner : owners) {
      const SummaryRow* row = row_of(owner, metric, stat);
      column.cells.push_back(row == nullptr ? "" : format_count(row->samples));
    }
    return column;
  }

  [[nodiscard]] ColumnGroup percentiles(const Owners& owners, Metric metric) const {
    std::string unit = !owners.empty() && owners.front().kernel ? "ops" : "jobs";
    if (metric == Metric::call_time) unit = "calls";
    if (info(metric).scope == Scope::process || info(metric).scope == Scope::device) unit = "samples";
    if (metric == Metric::duration || metric == Metric::executing || metric == Metric::head_latency)
      unit = "ops";
    return {counts(owners, metric, unit), values(owners, metric, Stat::p50),
            values(owners, metric, Stat::p99)};
  }

  const Numbering* numbers_;
  bool is_wide_;
  const Trace* trace_;
  const Summary* summary_;
  std::vector<SummaryRow> kernel_rows_;  // of those that are shown
  PointLabels labels_;
  bool by_number_ = false;
  std::string kernel_header_ = "kernel";
  std::vector<TextTable> tables_;
};

}  // namespace

std::vector<TextTable> lead_table(const Numbering& numbers) {
  const Trace& trace = numbers.report->trace();
  TableMaker maker(numbers);
  if (trace.trials.empty()) {
    maker.add_kernel_totals();
    return maker.take();
  }
  std::vector<Metric> metrics;
  bool of_steps = false;
  const auto add = [&](Metric metric) {
    const bool is_alike = metrics.empty() || (info(metric).scope >= Scope::process) ==
                                                 (info(metrics.front()).scope >= Scope::process);
    const auto has_it = [&](const SummaryRow& row) { return row.metric == metric; };
    if (is_alike && std::ranges::count(metrics, metric) == 0 &&
        std::ranges::any_of(numbers.report->summary().rows, has_it))
      metrics.push_back(metric);
  };
  for (const Figure& figure : trace.question.figures) {
    const auto* measure = std::get_if<MetricMeasure>(&figure.measure);
    if (measure == nullptr) continue;
    add(measure->metric);
    of_steps = of_steps || (measure->subject && measure->subject->step);
  }
  for (const Metric metric : {Metric::start_latency, Metric::response, Metric::completion}) {
    if (metrics.size() < 2) add(metric);
  }
  if (!metrics.empty()) maker.add_metrics(metrics, of_steps);
  return maker.take();
}

std::vector<TextTable> main_tables(const Numbering& numbers, Medium medium) {
  TableMaker maker(numbers, medium);
  maker.add_tasks();
  maker.add_ranges();
  maker.add_kernels();
  maker.add_devices();
  return maker.take();
}

std::vector<TextTable> full_tables(const Numbering& numbers) {
  TableMaker maker(numbers);
  maker.add_every_row();
  return maker.take();
}

}  // namespace gpuwait
