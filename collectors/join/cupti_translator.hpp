#pragma once

#include <map>
#include <optional>
#include <vector>

#include "collectors/join/records.hpp"
#include "collectors/spool/activity.hpp"
#include "os/clock_map.hpp"
#include "trace/interner.hpp"

namespace gpuwait::joining {

// Throws RunError if the activity, which came from another process, has no such name.
const std::string& name_in(const Activity& activity, std::uint32_t name);

// Turns what gpuwait's own CUPTI collector saw of one process into records, on the host's clock. Recordings
// and scenarios both use it. The records must outlive it.
class CuptiTranslator {
 public:
  using Contexts = std::map<std::uint32_t, ContextActivity>;  // by CUPTI's id

  // Adds `process` to the trace. Without clock readings, no record has valid times.
  CuptiTranslator(Records& records, Process process, const std::vector<ClockReading>& clock,
                  Contexts contexts = {});

  void add(const Activity& activity);
  // Records name a green context's stream sometimes by that context and sometimes by its parent. This is the
  // parent, and for any other context itself.
  [[nodiscard]] std::uint32_t root_of(std::uint32_t context) const;
  // Tells the records if the stream is of a green context.
  void note_partition(StreamKey stream) const;

 private:
  [[nodiscard]] std::optional<Interval> on_host(Nanos start, Nanos end) const;
  void add_op(const GpuActivity& seen, const Activity& activity);
  [[nodiscard]] StreamId place_of(const std::optional<StreamKey>& stream);
  void add_hardware(const Activity& activity);
  void add_message(const MessageActivity& seen);
  void add_link(const LinkActivity& link);

  Records* records_;
  Pid pid_;
  std::optional<ClockMap> clock_;
  Contexts contexts_;
  Interner<NameId, std::string> names_;
  Interner<ShapeId, Shape> shapes_;
};

}  // namespace gpuwait::joining
