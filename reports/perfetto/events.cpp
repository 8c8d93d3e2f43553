#include "reports/perfetto/events.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/ranks/collectives.hpp"
#include "os/output_files.hpp"
#include "reports/answer/place_wording.hpp"
#include "reports/explain/remedies.hpp"
#include "reports/job_shares.hpp"
#include "reports/json/json_output.hpp"
#include "reports/perfetto/layout.hpp"
#include "text/printable.hpp"

namespace gpuwait {
namespace perfetto {
namespace {

// These keep counting from one trace to the next.
struct Counts {
  std::size_t events = 0;
  std::size_t ids = 1;  // of groups and tracks together, since Perfetto takes both for the system's ids
  std::size_t arrows = 0;
};

// Reuses the member's memory.
void set_text(Json& object, const char* key, std::string_view text) {
  object[key].get_ref<std::string&>() = text;
}

class EventWriter {
 public:
  EventWriter(std::ostream& out, Counts& counts, const Explanation& explanation)
      : out_(out),
        counts_(counts),
        explanation_(explanation),
        trace_(explanation.trace()),
        layout_(lay_out(explanation)),
        first_id_(counts.ids),
        tracks_(trace_.ops.size()) {
    counts.ids += layout_.groups.size() + layout_.tracks.size();
    // Perfetto drops whatever comes before zero.
    for (const Bar& bar : layout_.bars) zero_ = std::min(zero_, bar.when.start);
  }

  void write(std::string_view group_suffix) {
    write_names(group_suffix);
    const Bar* last_launch = nullptr;
    for (const Bar& bar : layout_.bars) {
      if (const auto* op = std::get_if<const Op*>(&bar.subject)) tracks_of(**op).op = bar.track;
      if (const auto* launch = std::get_if<Launch>(&bar.subject)) {
        tracks_of(*launch->op).launch = bar.track;
        // A graph's nodes share one call.
        const Bar* before = std::exchange(last_launch, &bar);
        if (before != nullptr && before->track == bar.track && before->when == bar.when) continue;
      }
      args().clear();
      std::visit([this](const auto& subject) { describe(subject); }, bar.subject);
      write_event(event_, "X", bar.track, bar.when.start, bar.when.length());
    }
    for (const Op& op : trace_.ops) write_arrows(op);
  }

 private:
  struct OpTracks {
    std::size_t op = 0;
    std::size_t launch = 0;
  };

  OpTracks& tracks_of(const Op& op) { return tracks_[index_of(trace_.ops.id_of(op))]; }
  [[nodiscard]] std::int64_t number_of(const Op& op) const {
    return explanation_.numbers().of(trace_.ops.id_of(op));
  }

  void write_event(Json& event, std::string_view phase, std::size_t track, Time time,
                   std::optional<Nanos> length = {}) {
    set_text(event, "ph", phase);
    event["pid"] = first_id_ + layout_.tracks[track].group;
    event["tid"] = first_id_ + layout_.groups.size() + track;
    std::string text = event.dump();
    text.pop_back();
    // The format wants microseconds, in which a double loses nanoseconds as times grow, and Perfetto drops a
    // bar that overlaps its neighbour at all. So the times alone are not written by the JSON library.
    const auto add_time = [&](std::string_view key, Nanos value) {
      fmt::format_to(std::back_inserter(text), ",\"{}\":{}.{:03}", key, value.count() / 1000,
                     value.count() % 1000);
    };
    add_time("ts", time - zero_);
    if (length) add_time("dur", *length);
    out_ << (counts_.events++ == 0 ? "\n" : ",\n") << text << '}';
  }

  Json& args() { return event_["args"]; }

  // Returns the event's arguments.
  Json& title(std::string_view category, std::string_view name) {
    set_text(event_, "cat", category);
    set_text(event_, "name", printable(name));
    return args();
  }

  void write_names(std::string_view group_suffix) {
    const auto name = [&](std::string_view what, std::size_t track, const std::string& text) {
      title("__metadata", what)["name"] = printable(text);
      write_event(event_, "M", track, zero_);
    };
    for (std::size_t track = 0; track < layout_.tracks.size(); ++track) {
      const std::size_t group = layout_.tracks[track].group;
      if (track == 0 || layout_.tracks[track - 1].group != group)
        name("process_name", track, layout_.groups[group] + std::string(group_suffix));
      name("thread_name", track, layout_.tracks[track].name);
    }
  }

  void describe(const Range* range) { title("range", trace_.names[range->name]); }
  void describe(const Call* call) { title("call", trace_.names[call->name]); }
  void describe(const Slice* slice) {
    title("slice", trace_.processes[slice->process].name)["context"] = slice->context;
  }
  void describe(Launch launch) {
    title("launch", launch.op->call ? trace_.names[*launch.op->call] : "launch")["op_id"] =
        number_of(*launch.op);
  }
  void describe(BlockOf block) {
    title("block", readable_label(trace_, *block.op))["op_id"] = number_of(*block.op);
    args()["block"] = block.index;
  }

  void describe(JobOf of) {
    title("job", job_name(*of.set))["job"] = explanation_.numbers().of(of.job->id);
    args()["job_time_ns"] = of.job->job_time().count();
    if (of.job->is_start_up) args()["start_up"] = true;
  }

  void add_place(const TimedJob& job, const Segment& segment) {
    args()["job"] = explanation_.numbers().of(job.id);
    const std::string where = place_text(trace_, place_of(explanation_.analysis(), job.thread, segment));
    if (!where.empty()) args()["where"] = printable(where);
  }

  void describe(const OnPath& on) {
    title("path", name_of(on.segment.reason));
    add_place(*on.job, on.segment);
    if (on.segment.cause) args()["cause"] = name_of(*on.segment.cause);
    if (on.segment.op != nullptr) args()["op_id"] = number_of(*on.segment.op);
  }

  void describe(const IdleGap* gap) {
    const IdlePart* main = gap->main_part();
    title("idle", main == nullptr ? outside_jobs : name_of(main->longest.reason));
    if (main != nullptr) add_place(*main->job, main->longest);
    for (const IdlePart& part : gap->parts)
      args()[std::string(name_of(part.longest.reason)) + "_ns"] = part.time.count();
  }

  void describe(const Op* op) {
    Json& args = title("op", label_of(trace_, *op));
    args["op_id"] = number_of(*op);
    if (op->task) args["name"] = printable(trace_.names[op->name]);
    if (op->job) args["job"] = explanation_.numbers().of(*op->job);
    if (const auto point = explanation_.numbers().point_of(explanation_.index().trial_of(*op)))
      args["point"] = *point;
    if (op->bytes) args["bytes"] = *op->bytes;
    if (const Maybe<Nanos> executing = explanation_.index().timed_executing(*op))
      args["executing_ns"] = executing->count();
    const Collectives& collectives = explanation_.analysis().collectives();
    if (const CollectiveWait* wait = collectives.wait_of(*op)) {
      args["last_rank"] = collectives.rank_of(wait->collective->last());
      args["wait_ns"] = (wait->last - op->ran.start).count();
      if (wait->is_whole) args["transfer_ns"] = (op->ran.end - wait->last).count();
    }
  }

  void describe(const Instance& instance) {
    const Wait& wait = instance.wait;
    Json& args = title("wait", name_of(wait.cause));
    args["op_id"] = number_of(*instance.op);
    args["phase"] = name_of(wait.phase);
    args["duration_ns"] = wait.when.length().count();
    args["confidence"] = name_of(wait.confidence);
    args["root_cause"] = name_of(wait.root);
    args["why"] = printable(cause_phrase(explanation_.analysis(), instance));
    if (wait.blocker != nullptr) args["blocker_id"] = number_of(*wait.blocker);
  }

  // Each end binds to the bar that is open on its track, and Perfetto drops an arrow that points back in
  // time.
  void arrow(std::string_view category, std::string_view name, std::size_t from, Time leaves, const Op& to) {
    if (leaves > to.ran.start && leaves >= to.ran.end) return;
    ++counts_.arrows;
    for (Json* end : {&arrow_start_, &arrow_end_}) {
      set_text(*end, "cat", category);
      set_text(*end, "name", name);
      (*end)["id"] = counts_.arrows;
    }
    write_event(arrow_start_, "s", from, leaves);
    write_event(arrow_end_, "f", tracks_of(to).op, std::max(leaves, to.ran.start));
  }

  void write_arrows(const Op& op) {
    if (op.launch) arrow("launch", "launch", tracks_of(op).launch, op.launch->start, op);
    // From the last rank's arrival to each kernel that waited for it.
    if (const CollectiveWait* wait = explanation_.analysis().collectives().wait_of(op);
        wait != nullptr && wait->last > op.ran.start) {
      const Op& last = *wait->collective->last().op;
      arrow("blocker", name_of(Reason::straggler), tracks_of(last).op, last.ran.start, op);
    }
    std::set<const Op*> blockers;
    for (const Wait& wait : explanation_.waits().of(op)) {
      const Op* blocker = wait.blocker;
      if (blocker == nullptr || !blockers.insert(blocker).second) continue;
      // A blocker that was itself still queued may run only after its victim.
      if (blocker->ran.start >= op.ran.end && blocker->launch) {
        arrow("blocker", name_of(wait.cause), tracks_of(*blocker).launch, blocker->launch->start, op);
      } else {
        arrow("blocker", name_of(wait.cause), tracks_of(*blocker).op, blocker->ran.start, op);
      }
    }
  }

  std::ostream& out_;
  Counts& counts_;
  const Explanation& explanation_;
  const Trace& trace_;
  Layout layout_;
  std::size_t first_id_;
  std::vector<OpTracks> tracks_;  // by op
  Time zero_{};
  // A trace may give millions of events, so these are filled in again for each.
  Json event_{{"ph", ""}, {"cat", ""}, {"name", ""}, {"args", Json::object()}};
  Json arrow_start_{{"ph", ""}, {"cat", ""}, {"name", ""}};
  Json arrow_end_{{"ph", ""}, {"cat", ""}, {"name", ""}, {"bp", "e"}};
};

}  // namespace
}  // namespace perfetto

void write_perfetto(std::ostream& out, std::span<const Report> reports) {
  out << perfetto_start;
  perfetto::Counts counts;
  for (const Numbering& numbers : number_reports(reports)) {
    const Explanation explanation(numbers, {});
    perfetto::EventWriter(out, counts, explanation)
        .write(reports.size() > 1 ? " (" + numbers.report->path + ')' : "");
  }
  out << "\n]}\n";
}

}  // namespace gpuwait
