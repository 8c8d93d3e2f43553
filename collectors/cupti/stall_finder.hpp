#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "collectors/spool/activity.hpp"

namespace gpuwait {

// CUPTI keeps the times of 100,000 ops in one buffer on the GPU. The launch that finds the buffer full stalls
// for some milliseconds, and CUPTI does not report that. So ops are counted, to tell which launch it was.
class StallFinder {
 public:
  // Adds an overhead for each such launch that did stall. It must see all of a process's activity, in order.
  void mark(Activity& activity, const std::function<std::uint32_t(std::string_view)>& name);

 private:
  struct Context {
    std::int64_t ops = 0;
    std::int64_t last_marked = 0;  // the buffer
  };

  struct OpAtTheCount {
    std::uint32_t correlation;
    std::uint32_t context;
    std::int64_t buffer;
  };
  struct Candidates {
    std::vector<OpAtTheCount> ops;
    std::map<std::uint32_t, CallActivity> slow_calls;  // by correlation
  };

  void count(const GpuActivity& op, Candidates& found);

  Candidates earlier_;  // an op and its call can come in different batches
  std::map<std::uint32_t, Context> contexts_;
  std::optional<std::uint32_t> first_stream_;
  bool has_several_streams_ = false;
};

}  // namespace gpuwait
