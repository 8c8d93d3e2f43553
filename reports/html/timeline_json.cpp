#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/ranks/collectives.hpp"
#include "reports/answer/place_wording.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/remedies.hpp"
#include "reports/html/timeline_content.hpp"
#include "reports/json/json_output.hpp"
#include "text/printable.hpp"

// timeline_model.js reads what this writes. To be small, a table is a list of records of numbers. A record
// begins with its start, counted from that of the record before it, and its length. -1 stands for "none".
namespace gpuwait {
namespace {

constexpr std::size_t most_waits = 500;  // of one op
constexpr std::size_t longest_text = 1000;
constexpr std::int64_t none = -1;

using Record = std::vector<std::int64_t>;

class RecordTable {
 public:
  void add(Interval when, Record fields) {
    fields.insert(fields.begin(),
                  {(when.start - std::exchange(last_, when.start)).count(), when.length().count()});
    records_.push_back(std::move(fields));
  }
  [[nodiscard]] Json json() const { return records_; }

 private:
  Time last_;
  std::vector<Record> records_;
};

class TimelineWriter {
 public:
  TimelineWriter(const PageTrace& page, const TimelineContent& content)
      : page_(page),
        content_(content),
        explanation_(page.explanation()),
        trace_(explanation_.trace()),
        labels_(trace_),
        names_(explanation_.analysis()) {}

  Json write(const TimelinePart& part) {
    RecordTable ops;
    RecordTable host;
    RecordTable path;
    RecordTable gaps;
    RecordTable busy;
    RecordTable left_out;
    for (const Op* op : part.ops) ops.add(op->ran, op_record(*op));
    for (const HostBar* bar : part.host)
      host.add(bar->when, {row_of(bar->thread, bar->row, bar->depth), text(bar->name)});
    for (const PathBar* bar : part.path) path.add(bar->when, path_record(*bar));
    for (const IdleGap* gap : part.gaps) gaps.add(gap->when, gap_record(*gap));
    for (const BusyBar& bar : part.busy)
      busy.add(bar.when, {row_of(bar.device), (bar.when.length() - bar.busy).count()});
    for (const Interval stretch : part.left_out) left_out.add(stretch, {});
    return {{"trace", page_.number()},    {"menu", menu()},      {"rows", rows()},      {"ops", ops.json()},
            {"host", host.json()},        {"path", path.json()}, {"gaps", gaps.json()}, {"busy", busy.json()},
            {"leftOut", left_out.json()}, {"lists", lists_},     {"texts", texts_}};
  }

 private:
  // The GPUs come first; then for each process its threads, and its streams.
  enum class Area : std::uint8_t { gpu, thread, stream };
  struct RowKey {
    std::size_t group_order = 0;
    Area area = Area::gpu;
    std::size_t order = 0;
    std::string label;
    HostRow host_row = HostRow::ranges;
    std::size_t depth = 0;
    std::string group;

    auto operator<=>(const RowKey&) const = default;
  };

  std::int64_t row(const RowKey& key) { return rows_.try_emplace(key, std::ssize(rows_)).first->second; }
  std::int64_t row_of(DeviceId device) {
    return row({0, Area::gpu, index_of(device), names_.of(device).text});
  }
  std::int64_t row_of(StreamId id) {
    const RowNames::Name& group = names_.of(trace_.streams[id].process);
    return row({1 + group.order, Area::stream, names_.of(id).order, names_.of(id).text, {}, 0, group.text});
  }
  std::int64_t row_of(ThreadKey thread, HostRow host_row, std::size_t depth) {
    const RowNames::Name& group = names_.of(thread.process);
    const RowNames::Name name = names_.of(thread);
    return row({1 + group.order, Area::thread, name.order, name.text, host_row, depth, group.text});
  }

  [[nodiscard]] Json rows() const {
    constexpr std::array areas{"gpu", "thread", "stream"};
    constexpr std::array host_rows{"ranges", "code", "framework", "stalls", "CUDA"};
    Json rows = Json::array();
    for (const auto& [key, id] : rows_) {
      Json& row = rows.emplace_back(Json{{"id", id},
                                         {"kind", areas.at(index_of(key.area))},
                                         {"group", printable(key.group)},
                                         {"label", printable(key.label)}});
      if (key.area == Area::gpu) row["gpu"] = key.order;
      if (key.area == Area::thread) row["shows"] = host_rows.at(index_of(key.host_row));
    }
    return rows;
  }

  [[nodiscard]] Json menu() const {
    Json menu = Json::array();
    for (const auto& [heading, views] : page_.menu()) {
      const auto entry = [](const View& view) {
        return Json{{"label", printable(view.label)}, {"address", view.address}};
      };
      menu.push_back({{"heading", heading}, {"views", array_of(views, entry)}});
    }
    return menu;
  }

  // Each text, and each list of texts, is written once. These two return its place.
  std::int64_t text(std::string_view whole) {
    const auto [entry, is_new] = text_places_.try_emplace(std::string(whole), std::ssize(texts_));
    if (is_new) texts_.push_back(printable(short_name(whole, longest_text)));
    return entry->second;
  }
  std::int64_t list(Record texts) {
    const auto [entry, is_new] = list_places_.try_emplace(std::move(texts), std::ssize(lists_));
    if (is_new) lists_.push_back(entry->first);
    return entry->second;
  }

  [[nodiscard]] std::int64_t number_of(const Op* op) const {
    return op == nullptr ? none : page_.numbers().of(trace_.ops.id_of(*op));
  }
  [[nodiscard]] std::int64_t number_of(const TimedJob* job) const {
    return job == nullptr ? none : page_.numbers().of(job->id);
  }

  std::int64_t op_texts(const Op& op) {
    const std::optional<TrialId> trial = explanation_.index().trial_of(op);
    const auto [entry, is_new] = op_texts_.try_emplace({op.name, op.task, op.step, op.call, trial});
    if (is_new) {
      entry->second = list({text(readable_label(trace_, op)), text(trace_.names[op.name]),
                            text(labels_.at(trial)), text(op.call ? trace_.names[*op.call] : "launch")});
    }
    return entry->second;
  }

  // Findings add up an op's waits of one cause and one such name. They leave out those that have none.
  [[nodiscard]] std::string pool_name(const Instance& instance) const {
    if (is_host_gap(trace_, explanation_.waits(), *instance.op, instance.wait)) return "";
    return instance.wait.blocker == nullptr ? "alone" : "behind " + label_of(trace_, *instance.wait.blocker);
  }

  Record op_record(const Op& op) {
    std::vector<Wait> waits = explanation_.waits().of(op);
    Record record{number_of(&op), row_of(op.stream), op_texts(op), number_of(content_.job_of(op)),
                  std::ssize(waits)};
    if (op.launch) {
      record.insert(record.end(), {row_of(thread_of(trace_, op), HostRow::cuda, 0),
                                   (op.ran.start - op.launch->start).count(), op.launch->length().count()});
    } else {
      record.insert(record.end(), {none, 0, 0});
    }
    std::ranges::stable_sort(waits, std::greater{}, [](const Wait& wait) { return wait.when.length(); });
    // Beyond the longest, only their sums are kept, by cause and blocker. A negative length marks those.
    std::map<std::pair<Cause, std::string>, std::size_t> sums;  // places in the record
    for (std::size_t number = 0; const Wait& wait : waits) {
      const std::int64_t length = wait.when.length().count();
      const std::int64_t uncounted = length - counted_time(wait).count();
      if (++number <= most_waits) {
        record.insert(record.end(), {wait_texts({&op, wait}), (op.ran.start - wait.when.start).count(),
                                     length, uncounted, number_of(wait.blocker)});
        continue;
      }
      const auto [sum, is_new] = sums.try_emplace({wait.cause, pool_name({&op, wait})}, record.size());
      if (is_new) record.insert(record.end(), {wait_texts({&op, wait}), 0, 0, 0, none});
      record[sum->second + 2] -= length;
      record[sum->second + 3] += uncounted;
    }
    return record;
  }

  std::int64_t wait_texts(const Instance& instance) {
    const Wait& wait = instance.wait;
    const bool has_root = chain_of(explanation_.waits(), instance).size() > 1;
    return list({text(name_of(wait.phase)), text(name_of(wait.cause)), text(name_of(wait.confidence)),
                 text(cause_phrase(explanation_.analysis(), instance)),
                 text(has_root ? name_of(wait.root) : ""), text(explanation_.remedy({.worst = instance})),
                 text(pool_name(instance))});
  }

  // The thread's name, and then its stack from the outside in.
  std::int64_t stack(ThreadKey thread, Interval when, Maybe<NameId> call = {}) {
    Record lines{text(names_.of(thread).text)};
    for (const std::string& line : content_.host().stack_of(thread, when)) lines.push_back(text(line));
    if (call) lines.push_back(text(trace_.names[*call]));
    return lines.size() == 1 ? none : list(std::move(lines));
  }

  // In the call that it is put down to, or else during it. A segment on the GPU has none.
  std::int64_t stack(const TimedJob& job, const Segment& segment) {
    const ProcessId process = job.thread.process;
    if (!segment.call) return segment.thread ? stack({process, segment.thread}, segment.when) : none;
    if (const Call* call = call_at(trace_, *segment.call))
      return stack({process, call->thread}, call->ran, call->name);
    const Op& op = *op_launched_at(trace_, *segment.call);
    return stack({process, op.thread}, *op.launch, op.call);
  }

  std::int64_t segment_texts(const TimedJob& job, const Segment& segment) {
    return list({text(name_of(segment.reason)), text(segment.cause ? name_of(*segment.cause) : ""),
                 text(place_text(trace_, place_of(explanation_.analysis(), job.thread, segment)))});
  }

  // That of the rank which came last to the segment's collective.
  [[nodiscard]] const TimedJob* awaited_job(const Segment& segment) const {
    if (segment.reason != Reason::straggler || segment.op == nullptr) return nullptr;
    const Collectives& collectives = explanation_.analysis().collectives();
    const CollectiveWait* wait = collectives.wait_of(*segment.op);
    const Op* last = wait == nullptr ? nullptr : wait->collective->last().op;
    return last != nullptr && collectives.wait_of(*last) != nullptr ? content_.job_of(*last) : nullptr;
  }

  Record path_record(const PathBar& bar) {
    return {number_of(bar.job), segment_texts(*bar.job, bar.segment), number_of(bar.segment.op),
            stack(*bar.job, bar.segment), number_of(awaited_job(bar.segment))};
  }

  Record gap_record(const IdleGap& gap) {
    const IdlePart* main = gap.main_part();
    std::int64_t lines = main == nullptr ? none : stack(*main->job, main->longest);
    if (main == nullptr && gap.next != nullptr) lines = stack(thread_of(trace_, *gap.next), gap.when);
    Record record{row_of(gap.device), number_of(gap.next), number_of(main == nullptr ? nullptr : main->job),
                  lines};
    for (const IdlePart& part : gap.parts)
      record.insert(record.end(), {segment_texts(*part.job, part.longest), part.time.count()});
    return record;
  }

  const PageTrace& page_;
  const TimelineContent& content_;
  const Explanation& explanation_;
  const Trace& trace_;
  PointLabels labels_;
  RowNames names_;
  std::map<RowKey, std::int64_t> rows_;
  std::vector<std::string> texts_;
  std::vector<Record> lists_;
  std::unordered_map<std::string, std::int64_t> text_places_;
  std::map<Record, std::int64_t> list_places_;
  std::map<std::tuple<NameId, Maybe<TaskId>, Maybe<NameId>, Maybe<NameId>, std::optional<TrialId>>,
           std::int64_t>
      op_texts_;
};

}  // namespace

std::string timeline_json(const PageTrace& page, const TimelineContent& content, const TimelinePart& part) {
  return TimelineWriter(page, content).write(part).dump();
}

}  // namespace gpuwait
