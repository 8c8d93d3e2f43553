#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/remedies.hpp"
#include "reports/html/trace_page.hpp"
#include "reports/json/json_output.hpp"
#include "reports/labels.hpp"
#include "text/printable.hpp"
#include "text/units.hpp"

// timeline_model.js reads what this writes.
namespace gpuwait {
namespace {

constexpr std::size_t most_waits = 500;  // of one op
constexpr std::size_t longest_text = 1000;

// The waits that the page offers to go to. It opens on the first.
std::vector<Instance> marks_of(const Diagnosis& diagnosis) {
  std::vector<Instance> marks;
  const auto add = [&](const Instance& mark) {
    if (std::ranges::count(marks, mark.op, &Instance::op) == 0) marks.push_back(mark);
  };
  for (const Finding& finding : diagnosis.findings) add(finding.worst);
  for (const Instance& worst : diagnosis.worst) add(worst);
  std::ranges::stable_sort(marks, std::greater{},
                           [](const Instance& mark) { return mark.wait.when.length(); });
  if (marks.empty() && diagnosis.longest_in_queue) marks.push_back(*diagnosis.longest_in_queue);
  return marks;
}

// Every op, by how many others start between it and the nearest marked one.
std::vector<const Op*> nearest_first(std::span<const Op* const> by_start, std::span<const Instance> marks) {
  std::vector<std::pair<std::size_t, const Op*>> ops;
  ops.reserve(by_start.size());
  for (const Op* op : by_start) {
    const bool marked = std::ranges::count(marks, op, &Instance::op) > 0;
    ops.emplace_back(marked ? 0 : (ops.empty() ? by_start.size() : ops.back().first + 1), op);
  }
  for (std::size_t at = ops.size(); at > 1; --at)
    ops[at - 2].first = std::min(ops[at - 2].first, ops[at - 1].first + 1);
  std::ranges::sort(ops);
  std::vector<const Op*> order;
  order.reserve(ops.size());
  for (const auto& [distance, op] : ops) order.push_back(op);
  return order;
}

class TimelineData {
 public:
  explicit TimelineData(const Explanation& explanation)
      : explanation_(explanation), trace_(explanation.trace()), labels_(trace_), kept_(trace_.ops.size()) {}

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::int64_t size() const { return std::ranges::count(kept_, true); }

  void add(const Op& op) {
    if (is_kept(op)) return;
    kept_[index_of(trace_.ops.id_of(op))] = true;
    const Stream& stream = trace_.streams[op.stream];
    Json row{number_of(op),
             text(readable_label(trace_, op)),
             text(trace_.names[op.name]),
             index_of(op.stream),
             text(process_label(trace_.processes[stream.process])),
             text(stream_label(trace_, stream)),
             text(labels_.at(explanation_.index().trial_of(op))),
             op.ran.start.time_since_epoch().count(),
             op.ran.length().count(),
             explanation_.waits().of(op).size(),
             array_of(waits_of(op), [&](const Wait& wait) { return wait_row({&op, wait}); })};
    append(ops_, std::move(row));
  }

  void add_with_blockers(const Op& op, std::size_t budget) {
    add(op);
    for (const Wait& wait : waits_of(op)) {
      if (wait.blocker != nullptr && bytes() < budget) add(*wait.blocker);
    }
  }

  [[nodiscard]] Json json(std::span<const Instance> marks) && {
    const auto nanos = [](Time time) { return time.time_since_epoch().count(); };
    const auto mark_row = [&](const Instance& mark) {
      return Json{number_of(*mark.op), name_of(mark.wait.cause), nanos(mark.wait.when.start),
                  nanos(mark.wait.when.end)};
    };
    Json ends = Json::array();
    for (const Interval stretch : left_out())
      ends.insert(ends.end(), {nanos(stretch.start), nanos(stretch.end)});
    return {{"ops", std::move(ops_)},
            {"texts", std::move(texts_)},
            {"marks", array_of(marks, mark_row)},
            {"leftOut", ends}};
  }

 private:
  [[nodiscard]] bool is_kept(const Op& op) const { return kept_[index_of(trace_.ops.id_of(op))]; }
  [[nodiscard]] std::int64_t number_of(const Op& op) const {
    return explanation_.numbers().of(trace_.ops.id_of(op));
  }

  // The longest first.
  [[nodiscard]] std::vector<Wait> waits_of(const Op& op) const {
    std::vector<Wait> waits = explanation_.waits().of(op);
    std::ranges::stable_sort(waits, std::greater{}, [](const Wait& wait) { return wait.when.length(); });
    waits.resize(std::min(waits.size(), most_waits));
    return waits;
  }

  Json wait_row(const Instance& instance) {
    const Wait& wait = instance.wait;
    const bool has_root = chain_of(explanation_.waits(), instance).size() > 1;
    return {text(name_of(wait.phase)),
            text(name_of(wait.cause)),
            text(name_of(wait.confidence)),
            (wait.when.start - instance.op->ran.start).count(),
            wait.when.length().count(),
            wait.blocker == nullptr ? Json() : Json(number_of(*wait.blocker)),
            text(cause_phrase(explanation_.analysis(), instance)),
            text(has_root ? name_of(wait.root) : ""),
            text(explanation_.remedy({.worst = instance}))};
  }

  // Returns its place in the list of texts, which holds each text once.
  std::size_t text(std::string_view whole) {
    const auto [entry, is_new] = places_.try_emplace(short_name(whole, longest_text), texts_.size());
    if (is_new) append(texts_, printable(entry->first));
    return entry->second;
  }

  // Counts the value's bytes in the page, where a comma follows it and each "<" takes six.
  void append(Json& array, Json value) {
    const std::string written = value.dump();
    bytes_ += written.size() + 1 + (5 * static_cast<std::size_t>(std::ranges::count(written, '<')));
    array.push_back(std::move(value));
  }

  // The stretches of time whose ops the page lacks. Two are joined if only a few kept ops lie between them.
  [[nodiscard]] std::vector<Interval> left_out() const {
    constexpr std::size_t shortest_kept_run = 50;
    std::vector<Interval> stretches;
    std::size_t run = shortest_kept_run;
    for (const Op* op : explanation_.index().by_start()) {
      if (is_kept(*op)) {
        ++run;
        continue;
      }
      if (std::exchange(run, 0) >= shortest_kept_run) stretches.push_back(op->ran);
      stretches.back().end = op->ran.end;
    }
    return stretches;
  }

  const Explanation& explanation_;
  const Trace& trace_;
  PointLabels labels_;
  std::vector<bool> kept_;  // by op
  Json ops_ = Json::array();
  Json texts_ = Json::array();
  std::map<std::string, std::size_t> places_;  // in texts_
  std::size_t bytes_ = 0;
};

}  // namespace

Section timeline_section(const Explanation& explanation, std::size_t bytes) {
  const std::vector<Instance> marks = marks_of(explanation.diagnosis());
  const std::span<const Op* const> ops = explanation.index().by_start();
  Section section{.heading = "Timeline"};
  if (ops.empty()) return section;

  TimelineData data(explanation);
  for (const Instance& mark : marks) {
    for (const Instance& link : chain_of(explanation.waits(), mark)) {
      data.add(*link.op);
      if (link.wait.blocker != nullptr) data.add(*link.wait.blocker);
    }
  }
  for (const Op* op : nearest_first(ops, marks)) {
    data.add_with_blockers(*op, bytes);
    if (data.bytes() >= bytes) break;
  }
  const std::int64_t kept = data.size();
  section.widget = {"timeline", std::move(data).json(marks).dump()};
  if (kept < std::ssize(ops)) {
    section.paragraphs.push_back(fmt::format(
        "To keep this file small, the timeline holds {} of {}: {}, and their blockers. The other {} are left "
        "out, where it is hatched. The findings, tables and tails count them all, and export --perfetto or "
        "--csv holds every one.",
        format_count(kept), counted(std::ssize(ops), "op"),
        marks.empty() ? "the first" : "those around the worst waits", format_count(std::ssize(ops) - kept)));
  }
  return section;
}

}  // namespace gpuwait
