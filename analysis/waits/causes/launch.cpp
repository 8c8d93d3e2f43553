#include "analysis/waits/rules.hpp"

namespace gpuwait {

// What is left is the ordinary cost of a launch, as long as it is as short as that.
void charge_launch(const Op& op, Ledger& ledger) {
  const Time launch = ledger.span().start;
  const Time returned = std::clamp(op.launch.value_or(op.ran).end, launch, op.ran.start);
  Nanos in_call = ordinary_call;
  // Pageable memory is first copied on the host, at a gigabyte a second at worst.
  if (op.pageable == true) in_call += std::min(Nanos(op.bytes.value_or(0)), ledger.span().length());
  // A graph's call takes as long as its nodes are many.
  if (op.in_graph || op.kind == OpKind::graph) in_call = ledger.span().length();

  for (const auto& [part, allowed] :
       {std::pair{Interval{launch, returned}, in_call}, {{returned, op.ran.start}, ordinary_start}}) {
    for (const Interval& open : ledger.open_parts(part)) {
      if (open.length() <= allowed) ledger.charge({.cause = Cause::launch, .when = open});
    }
  }
}

}  // namespace gpuwait
