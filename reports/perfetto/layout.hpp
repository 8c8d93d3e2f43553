#pragma once

#include <string>
#include <variant>
#include <vector>

#include "reports/explain/explanation.hpp"
#include "reports/idle_gaps.hpp"

// Which bar goes on which track of the Perfetto UI.
namespace gpuwait::perfetto {

struct Launch {
  const Op* op = nullptr;
};

struct BlockOf {
  const Op* op = nullptr;
  std::size_t index = 0;
};

struct JobOf {
  const JobSet* set = nullptr;
  const TimedJob* job = nullptr;
};

struct OnPath {
  const TimedJob* job = nullptr;
  Segment segment;
};

struct Bar {
  std::variant<const Range*, const Call*, Launch, const Op*, Instance, const Slice*, BlockOf, JobOf, OnPath,
               const IdleGap*>
      subject;
  Interval when;
  std::size_t track = 0;
};

struct Track {
  std::size_t group = 0;
  std::string name;
};

// Two bars of a track either do not overlap, or one holds the other: Perfetto drops any that do neither.
struct Layout {
  std::vector<std::string> groups;  // the processes, then the GPUs
  std::vector<Track> tracks;
  std::vector<Bar> bars;      // a bar comes before those inside it
  std::vector<IdleGap> gaps;  // that bars point to
};

// It points into the explanation.
Layout lay_out(const Explanation& explanation);

}  // namespace gpuwait::perfetto
