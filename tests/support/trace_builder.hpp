#pragma once

#include <chrono>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace gpuwait::test {

using namespace std::chrono_literals;

constexpr Time at(Nanos since_start) { return Time(since_start); }
constexpr Interval between(Nanos start, Nanos end) { return {at(start), at(end)}; }

// An op as its options describe it. What they leave out comes from the builder's current task.
struct OpDraft {
  Op op;
  Stream stream;
  std::optional<std::string> process;
  std::optional<std::string> step;
  std::optional<Shape> shape;
  std::vector<Interval> gaps;
  bool probed = false;
  bool measured = true;
};
using OpOption = std::function<void(OpDraft&)>;

OpOption launched(Nanos start, Nanos call_time = 1us);
OpOption ran(Nanos start, Nanos end);
// One of our own kernels: it has a probe that agrees with `ran`, and an executing time.
OpOption probed();
// Implies probed().
OpOption off_gpu(Nanos start, Nanos end);
// A name such as "stream 7" also gives the stream its number.
OpOption on_stream(std::string name);
OpOption with_priority(int priority);
OpOption in_process(std::string name);
OpOption in_context(std::uint32_t context);
OpOption by_thread(std::uint32_t thread);
OpOption of_kind(StreamKind kind);
OpOption in_channel(std::uint32_t channel);
// On a GPU of 10 SMs, each for 2,048 threads.
OpOption shaped(std::uint32_t blocks, std::uint32_t threads, int carveout = 32768);
OpOption as_graph_node();
OpOption as_step(std::string name);
OpOption of_bytes(std::int64_t bytes);
// Of the current task, but in none of its jobs.
OpOption warming_up();

struct TaskOptions {
  const char* process = "main";
  std::optional<std::uint32_t> copy;
  Release release = Release::back_to_back;
  std::optional<Nanos> span;  // by default, the length of the trial's first window
};

// Builds a small trace on one device. Each call adds to the latest point, trial, task and job:
//
//   const Trace trace = TraceBuilder{}.trial(0us, 1ms).task("urgent").job(0us, 20us)
//                           .kernel("spin", launched(2us), ran(9us, 14us));
//
// Ops that come before any trial belong to none, as in a recorded program.
class TraceBuilder {
 public:
  TraceBuilder();

  TraceBuilder& point(std::vector<Parameter> parameters = {});
  TraceBuilder& trial(Nanos start, Nanos end);
  // Its tasks become the `alone` of later tasks with the same name.
  TraceBuilder& alone_trial(Nanos start, Nanos end);
  TraceBuilder& window(Nanos start, Nanos end);
  TraceBuilder& task(const std::string& name, const TaskOptions& options = {});
  TraceBuilder& job(Nanos release, std::optional<Nanos> seen);
  // A job of one probed kernel that is launched at its release.
  TraceBuilder& simple_job(Nanos release, Nanos start, Nanos end);
  TraceBuilder& host_step(const std::string& name, Nanos start, Nanos end);
  // By thread 1 of the first process. A wait is linked to the last record, if there is one.
  TraceBuilder& call(CallKind kind, Nanos start, Nanos end, const std::string& stream = "");
  TraceBuilder& mps_client(const std::string& process);

  template <class... Options>
  TraceBuilder& kernel(const std::string& name, const Options&... options) {
    return op(OpKind::kernel, name, {options...});
  }
  // A standard name, such as "copy to host", also gives the direction.
  template <class... Options>
  TraceBuilder& copy(const std::string& name, const Options&... options) {
    return op(OpKind::copy, name, {options...});
  }
  TraceBuilder& op(OpKind kind, const std::string& name, std::initializer_list<OpOption> options);

  operator Trace() const { return trace_; }

 private:
  ProcessId process_named(const std::string& name);
  NameId name_id(const std::string& name);
  StreamId stream_id(Stream stream);

  Trace trace_;
  std::optional<TaskId> task_;
  std::optional<JobId> job_;
};

}  // namespace gpuwait::test
