#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "trace/trace.hpp"

// What a profiler's file holds, in the profiler's own numbers and before any join. Each format fills a
// Records; assemble() makes the Trace.
namespace gpuwait::importing {

using Number = std::optional<std::int64_t>;
using Pid = Number;

// Absent if it is negative or too large.
template <class Integer>
std::optional<Integer> narrow(Number number) {
  if (!number || *number < 0 || *number > std::numeric_limits<Integer>::max()) return std::nullopt;
  return static_cast<Integer>(*number);
}

// One of CUPTI's ids. Both -1 and 4294967295 mean that there is none.
std::optional<std::uint32_t> cupti_id(Number number);
// The same, for the ids that count from 1, such as correlations and threads.
std::optional<std::uint32_t> nonzero_id(Number number);

// Throws Defect beyond time_limit, within which sums and differences cannot overflow.
Time checked_time(std::int64_t nanoseconds);

// Absent unless all six sizes are there.
std::optional<Shape> make_shape(const std::array<Number, 3>& grid, const std::array<Number, 3>& block);

// From the name that CUPTI or Nsight gives to an overhead. Absent for one that they call unknown.
std::optional<CallKind> kind_of_overhead(std::string_view name);

struct Place {
  Pid pid;
  std::int64_t device = 0;    // as this process numbers it
  std::uint32_t context = 0;  // CUPTI counts from 1, so 0 is unknown
  std::optional<std::uint32_t> stream;
};

struct OpRecord {
  Op op;  // but for its stream and its launch
  Place place;
};

// What an API call's name says, worked out once for each name.
struct Api {
  std::string name;  // plain
  bool launches = false;
  std::optional<CallKind> kind;
};

struct CallRecord {
  const Api* api = nullptr;
  Pid pid;
  std::optional<std::uint32_t> thread;
  std::optional<std::uint32_t> correlation;
  Interval ran;
  bool failed = false;
};

// What the GPU's side knows of a call that syncs, waits or records an event.
struct SyncRecord {
  Place place;
  std::optional<std::uint32_t> correlation;
  std::optional<std::uint32_t> event;
  std::optional<std::uint32_t> event_use;  // tells the records of one event apart
  // PyTorch's own link from a wait to its record.
  std::optional<std::uint32_t> record_correlation;
  std::optional<std::uint32_t> record_stream;
};

// A range, or an overhead.
struct SpanRecord {
  NameId name{};
  Pid pid;
  std::optional<std::uint32_t> thread;
  Interval ran;
  std::optional<CallKind> overhead;
};

struct SwitchRecord {
  enum class Edge : std::uint8_t { begins, ends, other };

  Edge edge = Edge::other;
  Time time;
  Number gpu;
  Pid pid;
  std::uint32_t context = 0;  // the hardware's number, not CUDA's
  std::optional<std::uint32_t> sequence;
};

struct Gpu {
  Device device;  // but for its ordinal
  Number id;      // as in SwitchRecord. With neither this nor a UUID, the process's number is all there is
};

struct StreamTraits {
  std::optional<int> priority;
  std::optional<StreamKind> kind;
};

// Moves but does not copy: its calls point into `apis`.
struct Records {
  Records() = default;
  Records(Records&&) = default;

  Trace trace;  // its provenance, counters, names and shapes
  std::vector<OpRecord> ops;
  std::vector<CallRecord> calls;
  std::vector<SyncRecord> syncs;
  std::vector<SpanRecord> spans;
  std::vector<SwitchRecord> switches;

  std::map<std::string, Api, std::less<>> apis;
  std::map<Pid, std::string> programs;
  std::map<std::tuple<Pid, std::uint32_t, std::uint32_t>, StreamTraits> streams;  // by context and number
  std::function<Gpu(Pid pid, std::int64_t number)> find_gpu;

  const Api* api(std::string_view name);

  // The first start of an op, a call or a span. There must be an op.
  [[nodiscard]] Time earliest() const;
  void count_times_from(Time zero);
  // Sets the origin and the time of recording.
  void set_unix_zero(Nanos zero);
};

// Times past this one, in 2001, count from 1970: no machine has been up for so long.
inline constexpr Time earliest_unix_time{Nanos{1'000'000'000'000'000'000}};

}  // namespace gpuwait::importing
