#include "analysis/analysis.hpp"

#include <optional>

#include "analysis/device/estimated_slices.hpp"
#include "analysis/metrics/summary.hpp"
#include "analysis/waits/waits.hpp"

namespace gpuwait {

struct Analysis::Parts {
  std::optional<TraceIndex> index;
  std::optional<Waits> waits;
  std::optional<Outline> outline;
  std::optional<Summary> summary;
};

Analysis::Analysis(Trace trace, std::vector<std::string> ranges)
    : trace_(std::move(trace)), ranges_(std::move(ranges)), parts_(std::make_unique<Parts>()) {}

Analysis::~Analysis() = default;

const TraceIndex& Analysis::index() const {
  if (!parts_->index) {
    TraceIndex& index = parts_->index.emplace(trace_);
    index.adopt(estimate_time_slices(index));
  }
  return *parts_->index;
}

const Waits& Analysis::waits() const {
  return parts_->waits ? *parts_->waits : parts_->waits.emplace(index(), ranges_);
}

const Outline& Analysis::outline() const {
  return parts_->outline ? *parts_->outline : parts_->outline.emplace(outline_of(*this));
}

const Summary& Analysis::summary() const {
  return parts_->summary ? *parts_->summary : parts_->summary.emplace(summarize(*this));
}

}  // namespace gpuwait
