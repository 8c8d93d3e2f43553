#pragma once

#include <map>
#include <string>
#include <vector>

#include "collectors/cupti/spool.hpp"
#include "collectors/join/cupti_translator.hpp"

namespace gpuwait {

// What holds for the whole of one recorded process.
struct ProcessFacts {
  std::size_t chunks = 0;
  std::size_t ops = 0;
  std::size_t calls = 0;
  std::vector<ClockReading> clock;
  std::vector<SpoolDevice> described;
  std::map<std::int64_t, Device> devices;  // by CUPTI's id
  std::map<std::uint32_t, ContextActivity> contexts;
  std::map<StreamKey, StreamActivity> streams;
  std::string problem;
  bool ended = false;

  void add(const SpoolChunk& chunk);
  // Tells the records of the process's streams and GPUs. The facts must outlive the join.
  void describe_hardware(joining::Records& records, const joining::CuptiTranslator& translator) const;
};

}  // namespace gpuwait
