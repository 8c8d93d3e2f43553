#pragma once

#include "os/host_clock.hpp"

namespace gpuwait {

struct TimerReading {
  ClockReading reading;
  Nanos tick;
};

}  // namespace gpuwait
