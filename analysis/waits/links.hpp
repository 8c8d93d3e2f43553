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

// Every op's links, kept as ids, which take half the room of pointers. A kind of link that no op has takes
// none. The trace must outlive it.
class LinkTable {
 public:
  explicit LinkTable(const Trace& trace) : trace_(&trace), rows_(trace.ops.size()) {}

  [[nodiscard]] Links of(const Op& op) const {
    const std::size_t at = index_of(trace_->ops.id_of(op));
    const Row& row = rows_[at];
    Links links{.released = row.released,
                .outstanding = row.outstanding,
                .leads = row.leads,
                .first_of_its_name = row.first_of_its_name};
    if (row.wait) links.unlinked_wait = &trace_->calls[*row.wait];
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
      const Column& column = columns_[kind];
      if (!column.empty() && column[at]) links.*kinds[kind] = &trace_->ops[*column[at]];
    }
    return links;
  }

  void set(const Op& op, const Links& links) {
    const std::size_t at = index_of(trace_->ops.id_of(op));
    rows_[at] = {links.released,
                 links.unlinked_wait == nullptr ? Maybe<CallId>() : trace_->calls.id_of(*links.unlinked_wait),
                 links.outstanding, links.leads, links.first_of_its_name};
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
      const Op* other = links.*kinds[kind];
      Column& column = columns_[kind];
      if (other == nullptr && column.empty()) continue;
      column.resize(rows_.size());
      column[at] = other == nullptr ? Maybe<OpId>() : trace_->ops.id_of(*other);
    }
  }

  void set(const Op& op, const Op* Links::* link, const Op* other) {
    Links links = of(op);
    links.*link = other;
    set(op, links);
  }

 private:
  static constexpr std::array kinds{&Links::in_stream,         &Links::in_graph,      &Links::by_event,
                                    &Links::by_default_stream, &Links::in_channel,    &Links::in_context,
                                    &Links::on_thread,         &Links::next_in_stream};

  using Column = std::vector<Maybe<OpId>>;  // by OpId, or empty
  struct Row {
    Time released;
    Maybe<CallId> wait;
    std::uint16_t outstanding = 0;
    bool leads = true;
    bool first_of_its_name = false;
  };

  const Trace* trace_;
  std::vector<Row> rows_;
  std::array<Column, kinds.size()> columns_;
};

}  // namespace gpuwait
