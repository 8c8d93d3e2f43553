#include "analysis/graph/backlog.hpp"

#include <algorithm>

#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

// Well below what a command queue holds, and far above what a program has in flight by chance.
constexpr std::size_t deep_queue = 256;

}  // namespace

std::span<const OpId> Backlog::unfinished(StreamId stream, Time at) const {
  const Queue& queue = streams_[index_of(stream)];
  return {std::ranges::upper_bound(queue, at, {}, [&](OpId op) { return trace_->ops[op].ran.end; }),
          queue.end()};
}

void Backlog::add(const Op& op, Time at, const Op& last) {
  const Stream& stream = trace_->streams[op.stream];
  InFlight& work = in_flight_[{stream.process, stream.device}];

  while (!work.ends.empty() && work.ends.top() <= at) work.ends.pop();
  deep_[number_of(op)] = work.ends.size() >= deep_queue;
  work.ends.push(op.ran.end);

  work.names.resize(trace_->names.size());
  first_of_its_name_[number_of(op)] = !work.names[index_of(op.name)];
  work.names[index_of(op.name)] = true;

  if (!work.deepest ||
      (work.deepest != op.stream && unfinished(op.stream, at).size() >= unfinished(*work.deepest, at).size()))
    work.deepest = op.stream;
  if (op.launch && op.launch->length() > ordinary_start) {
    const std::span<const OpId> queue = unfinished(*work.deepest, op.launch->start + op.launch->length() / 2);
    if (!queue.empty()) queue_fronts_[&op] = queue.front();
  }
  streams_[index_of(op.stream)].push_back(trace_->ops.id_of(op));

  Maybe<OpId>& in_context = work.last_of_context[stream.context];
  rows_[number_of(op)].last_in_context = in_context;
  if (!in_context || last.ran.end > op_of(in_context)->ran.end) in_context = trace_->ops.id_of(last);
  if (work.last.empty() || last.ran.end > op_of(work.last.back())->ran.end) {
    work.last_since.push_back(at);
    work.last.push_back(trace_->ops.id_of(last));
  }
}

const Op* Backlog::last_launched_work(const Op& op, Time time) const {
  const Stream& stream = trace_->streams[op.stream];
  const InFlight& work = in_flight_.at({stream.process, stream.device});
  const auto before = std::ranges::lower_bound(work.last_since, time) - work.last_since.begin();
  return before == 0 ? nullptr : op_of(work.last[before - 1]);
}

const Op* Backlog::queue_front(const Op& op) const {
  const auto found = queue_fronts_.find(&op);
  return found == queue_fronts_.end() ? nullptr : op_of(found->second);
}

}  // namespace gpuwait
