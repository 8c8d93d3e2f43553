#pragma once

#include <map>
#include <set>

#include "collectors/spool/spool.hpp"

namespace gpuwait {

// What a process reports once and later records refer to: its GPUs, contexts, streams and graphs. CUPTI does
// not say when one is destroyed, so of very many, those that have been idle longest are forgotten.
class LastingFacts {
 public:
  // What some ops refer to.
  struct Used {
    std::set<std::uint32_t> streams;
    std::set<std::uint32_t> graphs;

    void add(const Activity& activity);
  };

  // Takes the facts out of the chunk.
  void take_from(SpoolChunk& chunk, const Used& used);
  // As a chunk that has nothing else.
  [[nodiscard]] SpoolChunk needed_for(const Used& used) const;

 private:
  struct KnownStream {
    std::vector<StreamActivity> records;  // under its context, or a green one
    std::uint64_t last_use = 0;
  };
  struct KnownGraph {
    std::vector<NodeActivity> nodes;
    std::vector<EdgeActivity> edges;
    std::uint64_t last_use = 0;
  };

  void forget_idle();

  SpoolChunk hardware_;
  std::map<std::uint32_t, ContextActivity> contexts_;
  std::map<std::uint32_t, KnownStream> streams_;
  std::map<std::uint32_t, KnownGraph> graphs_;
  std::size_t nodes_ = 0;
  std::uint64_t chunks_ = 0;
};

}  // namespace gpuwait
