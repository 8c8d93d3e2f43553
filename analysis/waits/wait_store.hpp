#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "analysis/waits/wait.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// Each op's waits, packed into about ten bytes apiece. The trace must outlive it.
class WaitStore {
 public:
  explicit WaitStore(const Trace& trace);

  void put(const Op& op, std::span<const Wait> waits);
  // Empty until they have been put.
  [[nodiscard]] std::vector<Wait> of(const Op& op) const;

 private:
  // What many waits have in common.
  using Kind = std::tuple<Cause, Phase, Cause, Confidence, std::string_view>;

  const Trace* trace_;
  std::map<Kind, std::size_t> kind_numbers_;
  std::vector<Kind> kinds_;
  std::vector<std::size_t> offsets_;  // by OpId
  std::vector<std::uint8_t> bytes_;
};

}  // namespace gpuwait
