#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "analysis/host/stack_index.hpp"

namespace gpuwait {

// One thread's samples, laid over the exact times of its CUDA calls and ranges. Those cut its time into
// *stretches*, and a sample speaks only for its own. Short stretches of about the same length between the
// same calls are *alike*, and share their samples, so that short stalls add up over many steps.
class SampledThread {
 public:
  // A call, a launch call, or the instant at which a range opens or closes.
  struct Event {
    Interval when;
    NameId name{};  // for a launch, its op's
  };

  // The index must outlive it.
  SampledThread(const StackIndex& stacks, std::vector<const ThreadSample*> samples,
                std::vector<Event> events);

  // They can overlap, and are in no order.
  void add_marks(std::vector<Mark>& marks) const;
  void add_marks(const CoreWait& wait, std::vector<Mark>& marks) const;
  // When it ran an autotuner.
  void add_tuning(std::vector<Interval>& tuning) const;

  // `when`, and the time before it, back to `earliest` at most, that the thread spent at the same line.
  // Absent if it went from line to line in `when`.
  [[nodiscard]] std::optional<Interval> one_call_around(Interval when, Time earliest) const;

  [[nodiscard]] StackIndex::Samples samples_in(Interval when) const;
  // The parts of `when` that lie between its long calls, in order.
  [[nodiscard]] std::vector<Interval> outside_long_calls(Interval when) const;
  // Those in `when`, or else the one that speaks for its middle, if any.
  [[nodiscard]] StackIndex::Samples samples_for(Interval when, Reason reason) const;

 private:
  struct Cut {
    Time at;
    NameId name{};
    bool begins_call = false;
  };
  // The names before and after a stretch, whether it is a call, and the binary digits of its length.
  using Likeness = std::tuple<NameId, NameId, NameId, bool, int>;
  struct Alike {
    std::vector<const ThreadSample*> samples;
    std::map<std::optional<Reason>, std::vector<const ThreadSample*>> by_reason;
  };

  [[nodiscard]] std::size_t stretch_at(Time time) const;
  [[nodiscard]] Interval stretch(std::size_t number) const {
    return {cuts_[number].at, cuts_[number + 1].at};
  }
  [[nodiscard]] Likeness likeness_of(std::size_t number) const;
  [[nodiscard]] const Alike* alike(std::size_t number) const;
  // The same, if the stretch is better told by their shares than by a sample of its own.
  [[nodiscard]] const Alike* shared(std::size_t number) const;
  void mark_stretch(std::size_t number, std::vector<Mark>& marks) const;

  const StackIndex* stacks_;
  std::vector<const ThreadSample*> samples_;  // in order
  std::vector<Cut> cuts_;                     // the first and the last lie beyond every time of a trace
  std::map<Likeness, Alike> alike_;
};

}  // namespace gpuwait
