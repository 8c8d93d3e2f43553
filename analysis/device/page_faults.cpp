#include "analysis/device/page_faults.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "analysis/device/stretches.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

using Faulter = std::pair<DeviceId, ProcessId>;

struct FaultAmongKernels {
  Interval served;
  std::vector<const Op*> kernels;  // that ran when it began
};

// Both are in the order of their start.
std::vector<FaultAmongKernels> kernels_at(std::span<const Interval> faults,
                                          std::span<const Op* const> kernels) {
  constexpr std::size_t most_running = 256;
  std::vector<FaultAmongKernels> found;
  std::vector<const Op*> running;
  auto next = kernels.begin();
  for (const Interval& served : faults) {
    for (; next != kernels.end() && (*next)->ran.start <= served.start + jitter; ++next)
      running.push_back(*next);
    // A kernel cannot end while its fault is being served, but the clocks differ a little.
    const Time middle = served.start + std::min(served.length() / 2, ordinary_start);
    std::erase_if(running, [&](const Op* op) { return op->ran.end <= middle; });
    if (running.size() > most_running) running.erase(running.begin(), running.end() - most_running);
    found.push_back({served, running});
  }
  return found;
}

// A kernel is there for all its faults, and lasts little longer than they do.
const Op* likeliest(std::span<const Op* const> suspects, const Stretches& faults) {
  Nanos most{};
  for (const Op* op : suspects) most = std::max(most, faults.length_in(op->ran));
  return std::ranges::min(suspects, {}, [&](const Op* op) {
    return std::pair(faults.length_in(op->ran) < most - most / 50, op->ran.length());
  });
}

}  // namespace

std::map<const Op*, KernelFaults> assign_page_faults(const TraceIndex& index) {
  const Trace& trace = index.trace();
  std::map<Faulter, std::vector<Interval>> faults;
  for (const PageFault& fault : trace.page_faults)
    faults[{fault.device, fault.process}].push_back(fault.served);
  std::map<Faulter, std::vector<const Op*>> kernels;
  for (const Op* op : faults.empty() ? std::span<const Op* const>() : index.by_start()) {
    const Stream& stream = trace.streams[op->stream];
    if (runs_on_sms(*op)) kernels[{stream.device, stream.process}].push_back(op);
  }

  std::map<const Op*, std::vector<Interval>> served;
  std::map<const Op*, KernelFaults> assigned;
  for (auto& [faulter, stretches] : faults) {
    std::ranges::sort(stretches);
    std::vector<Stretch> unowned;
    unowned.reserve(stretches.size());
    for (const Interval& when : stretches) unowned.push_back({.when = when});
    const Stretches all(std::move(unowned));
    std::vector<FaultAmongKernels> shared = kernels_at(stretches, kernels[faulter]);
    std::set<NameId> known;
    for (const FaultAmongKernels& fault : shared) {
      if (fault.kernels.size() == 1) known.insert(fault.kernels.front()->name);
    }
    for (auto& [when, suspects] : shared) {
      const bool is_certain = suspects.size() == 1;
      const auto is_known = [&](const Op* op) { return known.contains(op->name); };
      if (std::ranges::any_of(suspects, is_known)) std::erase_if(suspects, std::not_fn(is_known));
      if (suspects.empty()) continue;
      const NameId name = likeliest(suspects, all)->name;
      for (const Op* op : suspects) {
        if (op->name != name) continue;
        served[op].push_back(when);
        assigned[op].is_certain &= is_certain;
      }
    }
  }
  for (auto& [op, stretches] : served) assigned[op].when = TimeSet(std::move(stretches));
  return assigned;
}

}  // namespace gpuwait
