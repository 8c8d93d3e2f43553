#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/host/sampled_thread.hpp"
#include "analysis/jobs/thread_groups.hpp"
#include "analysis/stats/time_set.hpp"

namespace gpuwait {

// What each thread was inside of at any time, from the trace's ranges, frames, overheads and samples. Each
// lookup takes O(log n) and the depth of the stack.
class HostSpans {
 public:
  explicit HostSpans(const Trace& trace);
  HostSpans(const HostSpans&) = delete;
  HostSpans& operator=(const HostSpans&) = delete;
  ~HostSpans() = default;

  // In order and without overlap. They are not cut to `when`.
  [[nodiscard]] std::span<const Mark> marks_in(ThreadKey thread, Interval when) const;

  // Of the samples, and of the spans that cover at least half of `when`. `call` is the CUDA call that fills
  // it, if any.
  [[nodiscard]] Place place_of(ThreadKey thread, Interval when, Reason reason, Maybe<NameId> call) const;
  // The moments in `when` at which the thread went on to another place, as far as samples show them.
  [[nodiscard]] std::vector<Time> changes_in(ThreadKey thread, Interval when) const;
  [[nodiscard]] bool is_sampled(ThreadKey thread) const;
  [[nodiscard]] StackIndex::Samples samples_in(ThreadKey thread, Interval when) const;
  // Of a sampled thread.
  [[nodiscard]] std::vector<Interval> outside_long_calls(ThreadKey thread, Interval when) const {
    return threads_.at(thread).sampled.value().outside_long_calls(when);
  }
  // Whether a sample in `when` shows it outside a data loader.
  [[nodiscard]] bool is_seen_outside_input(ThreadKey thread, Interval when) const;
  // Whether an autotuner ran, so that what the thread launched was a trial.
  [[nodiscard]] bool is_tuning(ThreadKey thread, Time time) const;
  // Whether such a mark can be the thread's way to wait for the GPU.
  [[nodiscard]] bool may_wait_for_gpu(ThreadKey thread, const Mark& mark) const;

 private:
  // From the least telling as a site to the most.
  enum class Kind : std::uint8_t {
    system_call,
    framework_op,
    runtime_frame,
    range,
    library_frame,
    user_frame
  };
  struct Span {
    Interval when;
    NameId name{};
    Kind kind = Kind::range;
    std::optional<Reason> reason;
    Maybe<std::uint32_t> parent;
  };
  struct Thread {
    std::vector<Span> spans;  // by start, the outer first
    std::vector<Mark> marks;
    std::optional<SampledThread> sampled;
    TimeSet tuning;
    TimeSet cudnn_searches;  // a part of that
  };

  void add_samples(const Trace& trace);
  void add_tuning(const Trace& trace);
  static void arrange(Thread& thread);
  [[nodiscard]] Place place_in_spans(const Thread& thread, Interval when, Reason reason,
                                     Maybe<NameId> call) const;

  StackIndex stacks_;
  bool waits_on_a_lock_;
  std::map<ThreadKey, Thread> threads_;
  std::map<NameId, NameId> numbered_;  // the name that stands for each of a family of several ranges
};

}  // namespace gpuwait
