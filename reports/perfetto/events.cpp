#include "reports/perfetto/events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/explain/remedies.hpp"
#include "reports/json/json_string.hpp"
#include "reports/perfetto/layout.hpp"

namespace gpuwait {
namespace perfetto {
namespace {

// Exact, which a double would not be.
std::string microseconds(Nanos time) {
  return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
}

// What runs on from one trace to the next.
struct Counts {
  std::size_t events = 0;
  std::size_t ids = 1;  // of groups and tracks together, since Perfetto takes both for the system's ids
  std::size_t arrows = 0;
};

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
      begin("X", bar.track, bar.when.start) << R"(,"dur":)" << microseconds(bar.when.length());
      std::visit([this](const auto& subject) { describe(subject); }, bar.subject);
      out_ << "}}";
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

  std::ostream& begin(std::string_view phase, std::size_t track, Time time) {
    return out_ << (counts_.events++ == 0 ? "\n" : ",\n")
                << fmt::format(R"({{"ph":"{}","pid":{},"tid":{},"ts":{})", phase,
                               first_id_ + layout_.tracks[track].group,
                               first_id_ + layout_.groups.size() + track, microseconds(time - zero_));
  }

  // Leaves the arguments open.
  std::ostream& title(std::string_view category, std::string_view name) {
    return out_ << R"(,"cat":")" << category << R"(","name":)" << JsonString{name} << R"(,"args":{)";
  }

  void write_names(std::string_view group_suffix) {
    const auto name = [&](std::string_view what, std::size_t track, const std::string& text) {
      begin("M", track, zero_);
      title("__metadata", what) << R"("name":)" << JsonString{text} << "}}";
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
    title("slice", trace_.processes[slice->process].name) << R"("context":)" << slice->context;
  }
  void describe(Launch launch) {
    title("launch", launch.op->call ? trace_.names[*launch.op->call] : "launch")
        << R"("op_id":)" << number_of(*launch.op);
  }
  void describe(BlockOf block) {
    title("block", readable_label(trace_, *block.op))
        << R"("op_id":)" << number_of(*block.op) << R"(,"block":)" << block.index;
  }

  void describe(const Op* op) {
    title("op", label_of(trace_, *op)) << R"("op_id":)" << number_of(*op);
    if (op->task) out_ << R"(,"name":)" << JsonString{trace_.names[op->name]};
    if (op->job) out_ << R"(,"job":)" << explanation_.numbers().of(*op->job);
    if (const auto point = explanation_.numbers().point_of(explanation_.index().trial_of(*op)))
      out_ << R"(,"point":)" << *point;
    if (op->bytes) out_ << R"(,"bytes":)" << *op->bytes;
    if (const Maybe<Nanos> executing = explanation_.index().timed_executing(*op))
      out_ << R"(,"executing_ns":)" << executing->count();
  }

  void describe(const Instance& instance) {
    const Wait& wait = instance.wait;
    title("wait", name_of(wait.cause))
        << fmt::format(R"("op_id":{},"phase":"{}","duration_ns":{},"confidence":"{}","root_cause":"{}")",
                       number_of(*instance.op), name_of(wait.phase), wait.when.length().count(),
                       name_of(wait.confidence), name_of(wait.root))
        << R"(,"why":)" << JsonString{cause_phrase(explanation_.index(), instance)};
    if (wait.blocker != nullptr) out_ << R"(,"blocker_id":)" << number_of(*wait.blocker);
  }

  // Each end binds to the bar that is open on its track, and Perfetto drops an arrow that points back in
  // time.
  void arrow(std::string_view category, std::string_view name, std::size_t from, Time leaves, const Op& to) {
    if (leaves > to.ran.start && leaves >= to.ran.end) return;
    const std::string rest =
        fmt::format(R"(,"cat":"{}","name":"{}","id":{})", category, name, ++counts_.arrows);
    begin("s", from, leaves) << rest << '}';
    begin("f", tracks_of(to).op, std::max(leaves, to.ran.start)) << rest << R"(,"bp":"e"})";
  }

  void write_arrows(const Op& op) {
    if (op.launch) arrow("launch", "launch", tracks_of(op).launch, op.launch->start, op);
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
};

}  // namespace
}  // namespace perfetto

void write_perfetto(std::ostream& out, std::span<const Report> reports) {
  out << R"({"displayTimeUnit":"ns","traceEvents":[)";
  perfetto::Counts counts;
  for (const Numbering& numbers : number_reports(reports)) {
    const Explanation explanation(numbers, {});
    perfetto::EventWriter(out, counts, explanation)
        .write(reports.size() > 1 ? " (" + numbers.report->path + ')' : "");
  }
  out << "\n]}\n";
}

}  // namespace gpuwait
