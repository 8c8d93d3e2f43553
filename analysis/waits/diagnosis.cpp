#include "analysis/waits/diagnosis.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/graph/graph.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

// A finding matters if some op waited longer than a launch can take, and its victim's waits of this kind come
// to this share of the time that the victim's ops ran, or one op waited this long behind other work.
constexpr int least_share = 10;
constexpr Nanos long_wait = std::chrono::milliseconds(1);

// A task and its step, a range, or a name.
using Label = std::pair<std::string_view, std::string_view>;

Label label_parts(const Trace& trace, const Op& op, const Range* range = nullptr) {
  if (op.task) return {trace.tasks[*op.task].name, op.step ? std::string_view(trace.names[*op.step]) : ""};
  return {trace.names[range != nullptr ? range->name : op.name], ""};
}

std::string text_of(Label label) {
  return std::string(label.first) + (label.second.empty() ? "" : '.' + std::string(label.second));
}

// A sync is what the program asked for. A free or an "async" copy that waits for the GPU is not.
bool is_hidden_sync(const Trace& trace, const Wait& wait) {
  if (wait.cause != Cause::host_sync) return false;
  const Call* call = call_at(trace, *wait.host_blocker);
  return call != nullptr ? !is_sync(call->kind) : op_launched_at(trace, *wait.host_blocker)->pageable == true;
}

template <class Item, class Key>
void keep_top(std::vector<Item>& items, std::size_t top, const Key& key) {
  std::ranges::stable_sort(items, std::greater{}, key);
  if (items.size() > top) items.resize(top);
}

class Tally {
 public:
  Tally(const TraceIndex& index, const Waits& waits, std::size_t top)
      : index_(index), trace_(index.trace()), waits_(waits), top_(top) {}

  void add(const Op& op) {
    ++diagnosis_.ops;
    const Range* range = waits_.range_of(op);
    const VictimKey victim{index_.trial_of(op), label_parts(trace_, op, range)};
    Victim& totals = victims_[victim];
    totals.ran += index_.executing(op).value_or(op.ran.length());
    std::array<bool, cause_names.size()> counted{};
    for (const Wait& wait : waits_.of(op)) {
      if (is_host_gap(trace_, waits_, op, wait)) {
        add_to(gaps_[{{victim.first, {}}, wait.cause, {}}], op, wait, wait.when.length());
        continue;
      }
      const Nanos at_head = wait.at_head;
      CauseTotal& total = diagnosis_.causes.at(index_of(wait.cause));
      total.at_head += at_head;
      total.in_all += wait.when.length();
      if (!std::exchange(counted.at(index_of(wait.cause)), true)) ++total.ops;
      if (wait.phase == Phase::queued) {
        diagnosis_.queued_at_head += at_head;
        if (wait.cause == Cause::unknown) diagnosis_.unexplained += at_head;
      }
      totals.waited += rank(op, wait, victim);
    }
  }

  Diagnosis finish() {
    std::map<std::pair<VictimKey, Cause>, Finding> lesser;
    for (const auto& [key, group] : groups_) {
      const auto& [victim, cause, blocker] = key;
      const Finding finding = named(key, group);
      if (add_if_it_matters(finding, victims_[victim])) continue;
      const auto [all, is_new] = lesser.try_emplace({victim, cause}, finding);
      if (!is_new) pool(all->second, finding);
    }
    for (const auto& [key, finding] : lesser) add_if_it_matters(finding, victims_[key.first]);
    for (const auto& [key, group] : gaps_) diagnosis_.host_gaps.push_back(named(key, group));
    keep_top(diagnosis_.findings, top_, &Finding::total);
    keep_top(diagnosis_.host_gaps, top_, &Finding::total);
    keep_worst();
    return std::move(diagnosis_);
  }

 private:
  using VictimKey = std::pair<std::optional<TrialId>, Label>;
  using Key = std::tuple<VictimKey, Cause, Label>;
  struct Victim {
    Nanos ran{};
    Nanos waited{};
  };
  struct Group {
    Finding finding;
    const Op* op = nullptr;  // the one being added up
    Nanos of_op{};
    Nanos worst{};
  };

  static Finding named(const Key& key, const Group& group) {
    Finding finding = group.finding;
    finding.trial = std::get<VictimKey>(key).first;
    finding.victim = text_of(std::get<VictimKey>(key).second);
    finding.blocker = text_of(std::get<Label>(key));
    return finding;
  }

  bool add_if_it_matters(Finding finding, const Victim& victim) {
    const bool is_spike = finding.longest >= long_wait && !finding.blocker.empty();
    if (finding.longest <= ordinary_start || (finding.total < victim.ran / least_share && !is_spike))
      return false;
    finding.share = std::chrono::duration<double>(finding.total) / victim.waited;
    diagnosis_.findings.push_back(std::move(finding));
    return true;
  }

  static void pool(Finding& all, const Finding& more) {
    if (more.longest > all.longest)
      std::tie(all.longest, all.worst, all.blocker) = std::tie(more.longest, more.worst, more.blocker);
    all.total += more.total;
    all.ops += more.ops;
    ++all.other_blockers;
  }

  static void add_to(Group& group, const Op& op, const Wait& wait, Nanos length) {
    if (std::exchange(group.op, &op) != &op) {
      ++group.finding.ops;
      group.of_op = {};
    }
    group.of_op += length;
    group.finding.total += length;
    group.finding.longest = std::max(group.finding.longest, group.of_op);
    if (length > group.worst)
      std::tie(group.worst, group.finding.worst) = std::pair(length, Instance{&op, wait});
  }

  // Returns how much of the wait counts.
  Nanos rank(const Op& op, const Wait& wait, const VictimKey& victim) {
    Nanos length = wait.at_head;
    if (wait.cause == Cause::stream_order) {
      // A job's first op behind another task's work is not in a queue of its own making.
      if (op.job && wait.blocker->task != op.task && index_.ops_of(*op.job).front() == &op)
        length = wait.when.length();
      const Range* own = waits_.range_of(op);
      const Range* theirs = waits_.range_of(*wait.blocker);
      if (own != nullptr && (theirs == nullptr || theirs->name != own->name)) length = wait.when.length();
      std::optional<Instance>& longest = diagnosis_.longest_in_queue;
      if (!longest || wait.when.length() > longest->wait.when.length()) longest = {&op, wait};
    }
    if (length == Nanos{} || wait.cause == Cause::launch) return length;
    add_to(
        groups_[{victim, wait.cause, wait.blocker == nullptr ? Label{} : label_parts(trace_, *wait.blocker)}],
        op, wait, length);
    if (length > ordinary_start) diagnosis_.worst.push_back({&op, wait});
    if (diagnosis_.worst.size() / 2 > top_) keep_worst();
    return length;
  }

  void keep_worst() {
    keep_top(diagnosis_.worst, top_, [](const Instance& each) { return each.wait.when.length(); });
  }

  const TraceIndex& index_;
  const Trace& trace_;
  const Waits& waits_;
  std::size_t top_;
  Diagnosis diagnosis_;
  std::map<VictimKey, Victim> victims_;
  std::map<Key, Group> groups_;
  std::map<Key, Group> gaps_;
};

// The stream whose event let the op, or the last few before it in its stream, go.
Maybe<StreamId> feeder_of(const Waits& waits, const Graph& graph, const Op* op) {
  for (int tries = 4; tries > 0 && op != nullptr;
       --tries, op = graph.last_before(*op, EdgeKind::stream_order)) {
    if (const Op* awaited = graph.last_before(*op, EdgeKind::event)) return awaited->stream;
    for (const Wait& wait : waits.of(*op)) {
      if (wait.cause == Cause::event_wait && wait.blocker != nullptr) return wait.blocker->stream;
    }
  }
  return {};
}

}  // namespace

bool is_in_shared_stream(const Waits& waits, const Graph& graph, const Instance& instance) {
  const Op* ahead = instance.wait.blocker;
  if (instance.wait.cause != Cause::stream_order || ahead->stream != instance.op->stream) return false;
  const Maybe<StreamId> own = feeder_of(waits, graph, instance.op);
  const Maybe<StreamId> theirs = feeder_of(waits, graph, ahead);
  return own && theirs && own != theirs;
}

std::optional<Instance> shared_stream_in(const Waits& waits, const Graph& graph,
                                         std::span<const Instance> chain) {
  if (chain.front().wait.cause != Cause::event_wait) return std::nullopt;
  for (const Instance& link : chain.subspan(1)) {
    if (link.wait.cause != Cause::stream_order) continue;
    const Maybe<StreamId> theirs = feeder_of(waits, graph, link.wait.blocker);
    if (!theirs || theirs == chain.front().op->stream) continue;
    // A wait that the trace does not link shows no feeder if its event had long been reached.
    const bool follows_wait = link.wait.blocker->stream == link.op->stream &&
                              graph.unlinked_wait(*link.op) != nullptr &&
                              link.op == chain.front().wait.blocker;
    if (follows_wait || is_in_shared_stream(waits, graph, link)) return link;
  }
  return std::nullopt;
}

std::string label_of(const Trace& trace, const Op& op) { return text_of(label_parts(trace, op)); }

bool is_ranked(const TraceIndex& index, const Op& op) {
  const Trace& trace = index.trace();
  const std::optional<TrialId> trial = index.trial_of(op);
  const bool by_launches = op.task && trace.tasks[*op.task].release == Release::launches;
  return (index.is_measured(op) || by_launches) && !(trial && trace.trials[*trial].alone);
}

bool is_host_gap(const Trace& trace, const Waits& waits, const Op& op, const Wait& wait) {
  return wait.phase == Phase::before_launch && !op.job && waits.range_of(op) == nullptr &&
         !is_hidden_sync(trace, wait);
}

Diagnosis diagnose(const TraceIndex& index, const Waits& waits, const OpFilter& filter, std::size_t top) {
  const OpFilter counts = [&](const Op& op) { return is_ranked(index, op) && filter(op); };
  Tally tally(index, waits, top);
  for (const Op* op : index.by_start()) {
    if (counts(*op)) tally.add(*op);
  }
  Diagnosis diagnosis = tally.finish();
  // What has a cause already is not also slow for no known one.
  diagnosis.slow = find_slow_ops(index, [&](const Op& op) {
    return counts(op) && std::ranges::count(waits.of(op), Phase::running, &Wait::phase) == 0;
  });
  keep_top(diagnosis.slow, top, &SlowOps::lost);
  return diagnosis;
}

std::vector<Instance> chain_of(const Waits& waits, const Instance& first) {
  std::vector<Instance> chain{first};
  // A wait has a root other than itself only if its blocker started sooner, so this ends.
  while (true) {
    const Wait last = chain.back().wait;
    if (last.blocker == nullptr || (last.root == last.cause && last.root_blocker == last.blocker)) break;
    const std::vector<Wait> theirs = waits.of(*last.blocker);
    const auto overlap = [&](const Wait& wait) {
      return std::min(wait.when.end, last.when.end) - std::max(wait.when.start, last.when.start);
    };
    chain.push_back({last.blocker, std::ranges::max(theirs, {}, overlap)});
  }
  return chain;
}

}  // namespace gpuwait
