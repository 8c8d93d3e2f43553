#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collectors/cupti/spool.hpp"
#include "os/clock_map.hpp"
#include "trace/interner.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// What holds for the whole of one recorded process.
struct ProcessFacts {
  std::size_t chunks = 0;
  std::vector<ClockReading> clock;
  std::vector<SpoolDevice> described;
  std::map<std::uint32_t, Device> devices;  // by CUPTI's id
  std::map<std::uint32_t, ContextActivity> contexts;
  std::map<StreamKey, StreamActivity> streams;
  std::string problem;
  bool ended = false;

  void add(const SpoolChunk& chunk);
};

// Joins one process's records into a trace of its own. Needs no GPU.
class ProcessAssembler {
 public:
  // `facts` must outlive it.
  ProcessAssembler(const ProcessFacts& facts, Process process);
  ProcessAssembler(const ProcessAssembler&) = delete;
  ProcessAssembler& operator=(const ProcessAssembler&) = delete;
  ~ProcessAssembler() = default;

  void add(const Activity& activity);
  Trace finish();

 private:
  struct HostCall {
    std::uint32_t correlation = 0;
    Interval ran;
    std::uint32_t thread = 0;
    NameId name{};
  };

  [[nodiscard]] std::optional<Interval> on_host(Nanos start, Nanos end) const;
  DeviceId device_id(std::uint32_t device);
  StreamId stream_id(StreamKey key, std::uint32_t device);
  void join_launches();
  void join_calls();

  const ProcessFacts* facts_;
  std::optional<ClockMap> clock_;
  Trace trace_;
  Interner<NameId, std::string> names_{trace_.names};
  Interner<ShapeId, Shape> shapes_{trace_.shapes};
  std::map<std::uint32_t, DeviceId> devices_;
  std::map<StreamKey, StreamId> streams_;
  std::vector<HostCall> calls_;
  std::vector<LinkActivity> links_;
};

}  // namespace gpuwait
