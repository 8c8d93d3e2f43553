#include "analysis/graph/queued_calls.hpp"

namespace gpuwait {
namespace {

template <class Map>
const Call* queued_under(const Map& calls, const typename Map::key_type& key) {
  const auto found = calls.find(key);
  return found == calls.end() ? nullptr : found->second;
}

}  // namespace

void QueuedCalls::link(NodeId node, const Call& queued) {
  graph_->add(node, {node_of(*trace_, queued), edge_from(queued.kind), queued.stream.has_value()});
}

// The last one before the event or in the stream that a call names.
const Call* QueuedCalls::awaited_by(const Call& call) const {
  if (call.record) return queued_under(before_record_, *call.record);
  return call.stream && call.kind != CallKind::stream_wait ? queued_under(in_stream_, *call.stream) : nullptr;
}

void QueuedCalls::add_call(const Call& call) {
  if (holds_its_stream(call.kind)) {
    (call.stream ? in_stream_[*call.stream] : in_unknown_stream_[{call.process, call.thread}]) = &call;
    return;
  }
  const Call* awaited = awaited_by(call);
  if (!is_sync(call.kind)) {
    if (awaited != nullptr && call.kind == CallKind::event_record)
      before_record_[trace_->calls.id_of(call)] = awaited;
    if (awaited != nullptr && call.kind == CallKind::stream_wait && call.stream)
      in_stream_[*call.stream] = awaited;
    return;
  }
  // After a sync, what it waited for holds nothing any more.
  if (call.stream) in_stream_.erase(*call.stream);
  if (call.kind == CallKind::device_sync) {
    std::erase_if(in_stream_, [&](const auto& each) {
      if (each.second->process != call.process) return false;
      if (awaited == nullptr || each.second->ran.start > awaited->ran.start) awaited = each.second;
      return true;
    });
  }
  if (const auto unplaced = in_unknown_stream_.extract({call.process, call.thread});
      unplaced && awaited == nullptr)
    awaited = unplaced.mapped();
  if (awaited != nullptr) link(node_of(*trace_, call), *awaited);
}

void QueuedCalls::add_launch(const Op& op, Time previous_launch) {
  const Call* unplaced = queued_under(in_unknown_stream_, {trace_->streams[op.stream].process, op.thread});
  if (const auto queued = in_stream_.extract(op.stream)) {
    link(node_of(*trace_, op), *queued.mapped());
  } else if (unplaced != nullptr && unplaced->ran.start >= previous_launch) {
    link(node_of(*trace_, op), *unplaced);
  }
}

}  // namespace gpuwait
