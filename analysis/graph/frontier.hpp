#pragma once

#include <algorithm>
#include <vector>

#include "trace/op.hpp"

namespace gpuwait {

// The work that something waits for, as the last op of each stream. Of very many streams it keeps those that
// end last, so that a node has a bounded number of edges.
class Frontier {
 public:
  void add(const Op* op) {
    if (op == nullptr) return;
    auto rival = std::ranges::find(ops_, op->stream, &Op::stream);
    if (rival == ops_.end() && ops_.size() < most_streams) {
      ops_.push_back(op);
      return;
    }
    if (rival == ops_.end())
      rival = std::ranges::min_element(ops_, {}, [](const Op* each) { return each->ran.end; });
    if (op->ran.end > (*rival)->ran.end) *rival = op;
  }
  void add(const Frontier& other) {
    for (const Op* op : other) add(op);
  }

  [[nodiscard]] std::vector<const Op*>::const_iterator begin() const { return ops_.begin(); }
  [[nodiscard]] std::vector<const Op*>::const_iterator end() const { return ops_.end(); }

 private:
  static constexpr std::size_t most_streams = 32;

  std::vector<const Op*> ops_;
};

}  // namespace gpuwait
