#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "trace/trace.hpp"

namespace gpuwait {

// What the trace's links put before one op. Each names the last such op to end, or is null.
struct Links {
  const Op* in_stream = nullptr;
  const Op* in_graph = nullptr;  // the last node of its own launch to end before it started
  const Op* by_event = nullptr;
  const Op* by_default_stream = nullptr;
  const Op* in_channel = nullptr;       // the earlier op there that was released last
  const Op* in_context = nullptr;       // anything launched earlier
  const Op* on_thread = nullptr;        // the launch before
  const Op* next_in_stream = nullptr;   // the only one that comes after it
  const Call* unlinked_wait = nullptr;  // a wait for an event, perhaps on its stream, whose record is unknown
  Time released;                        // when all of the first five let it go
  std::uint16_t outstanding = 0;        // its process's unfinished ops on its GPU at its launch, up to 65,535
  bool leads = true;                    // false for a graph's nodes after the first
  bool first_of_its_name = false;       // in its process, on its GPU
};

// Every op's links, kept as ids, which take half the room of pointers. The trace must outlive it.
class LinkTable {
 public:
  explicit LinkTable(const Trace& trace) : trace_(&trace), rows_(trace.ops.size()) {}

  [[nodiscard]] Links of(const Op& op) const {
    const Row& row = rows_[index_of(trace_->ops.id_of(op))];
    const auto at = [&](std::size_t i) { return row.ops[i] ? &trace_->ops[*row.ops[i]] : nullptr; };
    return {at(0),
            at(1),
            at(2),
            at(3),
            at(4),
            at(5),
            at(6),
            at(7),
            row.wait ? &trace_->calls[*row.wait] : nullptr,
            row.released,
            row.outstanding,
            row.leads,
            row.first_of_its_name};
  }

  void set(const Op& op, const Links& links) {
    const auto id = [&](const Op* other) {
      return other == nullptr ? Maybe<OpId>() : trace_->ops.id_of(*other);
    };
    rows_[index_of(trace_->ops.id_of(op))] = {
        links.released,
        {id(links.in_stream), id(links.in_graph), id(links.by_event), id(links.by_default_stream),
         id(links.in_channel), id(links.in_context), id(links.on_thread), id(links.next_in_stream)},
        links.unlinked_wait == nullptr ? Maybe<CallId>() : trace_->calls.id_of(*links.unlinked_wait),
        links.outstanding,
        links.leads,
        links.first_of_its_name};
  }

  void set(const Op& op, const Op* Links::* link, const Op* other) {
    Links links = of(op);
    links.*link = other;
    set(op, links);
  }

 private:
  struct Row {
    Time released;
    std::array<Maybe<OpId>, 8> ops;
    Maybe<CallId> wait;
    std::uint16_t outstanding = 0;
    bool leads = true;
    bool first_of_its_name = false;
  };

  const Trace* trace_;
  std::vector<Row> rows_;
};

}  // namespace gpuwait
