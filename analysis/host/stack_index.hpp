#pragma once

#include <span>
#include <vector>

#include "analysis/frameworks.hpp"
#include "analysis/host/place.hpp"

namespace gpuwait {

// What each sampled stack says: whose code it is in, and whether that waits for input or compiles. A stack's
// *sites* are its frames of the most telling author that it has.
class StackIndex {
 public:
  using Samples = std::span<const ThreadSample* const>;

  explicit StackIndex(const Trace& trace);

  [[nodiscard]] bool tunes(Maybe<StackId> stack) const { return stack && facts_[index_of(*stack)].tunes; }
  // The innermost.
  [[nodiscard]] Maybe<StackId> site_of(Maybe<StackId> stack) const { return stack ? of(*stack).site : stack; }
  // Absent for a thread that simply runs.
  [[nodiscard]] std::optional<Reason> reason_of(const ThreadSample& sample) const;

  // The innermost site that most of the samples share, and what that calls.
  [[nodiscard]] Place place_of(Samples samples, Reason reason) const;
  // Adds the moments at which samples in a row leave one site for another, not to come back.
  void add_changes(Samples samples, std::vector<Time>& changes, std::size_t depth = 0) const;

 private:
  struct Facts {
    Author author = Author::runtime;
    StackId site{};           // the innermost
    std::uint32_t depth = 0;  // how many sites lie around that
    Maybe<CodeId> callee;
    Maybe<CodeId> innermost;
    Maybe<StackId> known_at;
    const KnownFunction* known = nullptr;  // the outermost
    bool tunes = false;
  };

  [[nodiscard]] const Facts& of(StackId stack) const { return facts_[index_of(stack)]; }
  // Its site with `depth` sites around it, or its innermost.
  [[nodiscard]] StackId site_at(StackId stack, std::size_t depth) const;

  const Trace* trace_;
  std::vector<Facts> facts_;
};

}  // namespace gpuwait
