#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/jobs/thread_groups.hpp"
#include "trace/reason.hpp"

// What the timeline shows of the host's threads.
namespace gpuwait {

// A thread's rows, from the top.
enum class HostRow : std::uint8_t { ranges, code, framework, stalls, cuda };

struct HostBar {
  Interval when;
  ThreadKey thread;
  HostRow row = HostRow::ranges;
  std::size_t depth = 0;  // how many bars of its row lie around it
  std::string_view name;
};

// The bars and the stacks of a trace's threads. Both point into it, and into this.
class HostActivity {
 public:
  explicit HostActivity(const Analysis& analysis);

  // All but launch calls, and but what is nested too deeply to have a row.
  [[nodiscard]] const std::vector<HostBar>& bars() const { return bars_; }

  // The ranges, frames and sampled functions in which the thread spent over half of `when`, the outermost
  // first.
  [[nodiscard]] std::vector<std::string> stack_of(ThreadKey thread, Interval when) const;

 private:
  struct Span {
    Interval when;
    NameId name{};
    Maybe<std::uint32_t> parent;
  };
  struct Thread {
    std::vector<Span> spans;                   // by start, the outer first
    std::vector<const ThreadSample*> samples;  // in order
  };

  void add_nested(std::vector<HostBar> bars, std::size_t most_depths);
  void add_innermost(std::vector<HostBar> bars);
  void add_samples();
  [[nodiscard]] Maybe<StackId> usual_stack(const Thread& thread, Interval when) const;

  const Trace* trace_;
  std::map<ThreadKey, Thread> threads_;
  std::vector<HostBar> bars_;
  std::map<Maybe<StackId>, std::string> sampled_places_;
};

}  // namespace gpuwait
