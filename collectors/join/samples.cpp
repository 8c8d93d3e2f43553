#include "collectors/join/samples.hpp"

#include <algorithm>
#include <vector>

#include "trace/interner.hpp"

namespace gpuwait {
namespace {

// Copies stacks from one trace to another, each when it is first asked for.
class StackCopier {
 public:
  StackCopier(const Trace& from, Trace& to)
      : from_(&from), names_(to.names), lines_(to.code), stacks_(to.stacks), copies_(from.stacks.size()) {}

  NameId name(NameId id) { return names_(from_->names[id]); }

  Maybe<StackId> stack(Maybe<StackId> id) {
    std::vector<StackId> missing;
    for (; id && !copies_[index_of(*id)]; id = from_->stacks[*id].caller) missing.push_back(*id);
    Maybe<StackId> copy = id ? copies_[index_of(*id)] : id;
    for (; !missing.empty(); missing.pop_back()) {
      CodeLine code = from_->code[from_->stacks[missing.back()].code];
      code = {name(code.function), name(code.file), code.line,
              code.module ? name(*code.module) : code.module};
      copy = stacks_(Stack{copy, lines_(code)});
      copies_[index_of(missing.back())] = copy;
    }
    return copy;
  }

 private:
  const Trace* from_;
  Interner<NameId, std::string> names_;
  Interner<CodeId, CodeLine> lines_;
  Interner<StackId, Stack> stacks_;
  std::vector<Maybe<StackId>> copies_;
};

}  // namespace

void append_samples(Trace& into, const Trace& from, std::span<const ProcessId> processes,
                    const Retiming& retiming, Interval within) {
  StackCopier copy(from, into);
  const auto move = [&](Interval& interval) {
    interval = retiming(interval);
    return interval.start <= within.end && within.start <= interval.end;
  };
  for (ThreadSample sample : from.samples) {
    if (!move(sample.seen)) continue;
    sample.process = processes[index_of(sample.process)];
    if (sample.system_call) sample.system_call = copy.name(*sample.system_call);
    sample.stack = copy.stack(sample.stack);
    sample.holder_stack = copy.stack(sample.holder_stack);
    into.samples.push_back(sample);
  }
  for (CoreWait wait : from.core_waits) {
    if (!move(wait.ended_in)) continue;
    wait.process = processes[index_of(wait.process)];
    into.core_waits.push_back(wait);
  }
}

void add_samples(Trace& trace, const Trace& sampled) {
  if (trace.processes.empty()) return;
  Interval used{Time::max(), Time::min()};
  const auto extend = [&](Interval by) {
    used = {std::min(used.start, by.start), std::max(used.end, by.end)};
  };
  for (const Op& op : trace.ops) extend({op.launch.value_or(op.ran).start, op.ran.end});
  for (const Call& call : trace.calls) extend(call.ran);
  for (const Range& range : trace.ranges) extend(range.open);
  append_samples(trace, sampled, std::array{ProcessId{}}, {}, used);
  for (const auto& [name, count] : sampled.counters) trace.counters[name] += count;
  std::ranges::copy(sampled.provenance.notes, std::back_inserter(trace.provenance.notes));
}

}  // namespace gpuwait
