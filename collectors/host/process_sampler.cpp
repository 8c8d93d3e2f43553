#include "collectors/host/process_sampler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "collectors/join/samples.hpp"

namespace gpuwait::host {
namespace {

using namespace std::chrono_literals;

// A shorter wait is what it takes to wake a thread.
constexpr Nanos least_core_wait = 100us;
// A thread that runs can be far from where a slower read found it.
constexpr Nanos longest_read = 500us;
// Each takes four of the recorder's open files.
constexpr std::size_t most_threads = 64;

}  // namespace

ProcessSampler::ProcessSampler(pid_t pid, HostClock clock, bool with_stacks)
    : pid_(pid),
      clock_(clock),
      with_stacks_(with_stacks),
      memory_(pid),
      modules_(pid),
      quota_(fmt::format("/proc/{}/cgroup", pid)) {
  found_.counters[counter::samples_torn] = 0;
  find_code();
  watch(pid);
  if (const ThreadStatus status(pid, pid); !status.schedule() && status.doing())
    note("This system does not count a thread's waits for a core, so those are not told from running");
}

void ProcessSampler::note(const std::string& lack) {
  std::vector<std::string>& notes = found_.provenance.notes;
  if (std::ranges::count(notes, lack + '.') == 0) notes.push_back(lack + '.');
}

void ProcessSampler::find_code() {
  std::map<std::string, Address> symbols =
      modules_.find("libpython", {"PyCode_Type", "_PyRuntime", "Py_Version", "Py_Is"});
  hides_gil_ = !symbols.empty();
  // Any address will do, since a refusal comes before it is looked at.
  if (std::byte byte{}; memory_.copy(0, {&byte, 1}) == 0 && errno != EFAULT) {
    if (errno != ESRCH) {
      note(fmt::format(
          "The program's memory cannot be read (process_vm_readv: {}), so the trace has no stacks. In "
          "a container, add --cap-add SYS_PTRACE",
          std::strerror(errno)));
    }
    return;
  }
  if (!symbols.empty()) {
    try {
      // Py_Is came with 3.10, and Py_Version with 3.11.
      int minor = symbols.contains("Py_Is") ? 10 : 0;
      if (symbols.contains("Py_Version")) minor = memory_.at<std::uint8_t>(symbols["Py_Version"] + 2);
      const Python::Symbols found{symbols["_PyRuntime"], symbols["PyCode_Type"]};
      if (const std::optional<PythonLayout> layout = python_layout(minor, found.runtime, memory_)) {
        python_.emplace(pid_, *layout, found, memory_, table_);
        hides_gil_ = false;
      } else {
        note(
            "Its Python is not one that gpuwait can read (CPython 3.10 to 3.14, with the GIL), so the trace "
            "has no stacks, and does not show the GIL or collections");
      }
      return;
    } catch (const TornRead&) {
      hides_gil_ = false;  // a native program that has Python's library, and has not started it
    }
  }
  if (with_stacks_) unwinder_.emplace(pid_, modules_, memory_);
}

void ProcessSampler::watch(pid_t thread) {
  if (threads_.contains(thread)) return;
  if (threads_.size() == most_threads) {
    note(fmt::format(
        "More than {} threads of a process used CUDA at once, and the later ones were not sampled",
        most_threads));
    return;
  }
  ThreadStatus status(pid_, thread);
  if (!status.doing()) return;
  Thread& added = threads_.emplace(thread, Thread{std::move(status)}).first->second;
  try {
    // A period that no loop of the program is likely to share.
    if (unwinder_) added.perf = std::make_unique<PerfEvent>(thread, sampling_period - 3us);
  } catch (const RunError& error) {
    if (added.status.doing()) {
      note(fmt::format(
          "Native code is named only where it sleeps: {}. It takes kernel.perf_event_paranoid of 2 or "
          "less, and in a container --cap-add PERFMON",
          error.what()));
    }
  }
}

bool ProcessSampler::follow_schedule(pid_t id, Thread& thread) {
  const Time since = std::exchange(thread.scheduled_at, clock_.now());
  const std::optional<ThreadStatus::Schedule> before =
      std::exchange(thread.schedule, thread.status.schedule());
  if (!before || !thread.schedule) return false;
  const Nanos waited = thread.schedule->waiting - before->waiting;
  const Time now = clock_.now();
  if (waited >= sampling_period || now >= next_quota_reading_) {
    if (quota_.has_throttled()) throttled_at_ = now;
    next_quota_reading_ = now + 20ms;
  }
  if (waited >= least_core_wait)
    found_.core_waits.push_back(
        {{}, static_cast<std::uint32_t>(id), {since, now}, waited, throttled_at_ >= since});
  return before == thread.schedule;
}

void ProcessSampler::add_python(const Thread& thread, ThreadSample& sample) {
  const auto id = static_cast<pid_t>(sample.thread);
  memory_.forget();
  const Python::Holder holder = python_->holder();
  if (python_->is_in_gil(thread.doing.futex)) {
    sample.state = ThreadState::on_gil;
    sample.system_call.reset();
    if (holder.thread != 0 && holder.thread != id) sample.holder = static_cast<std::uint32_t>(holder.thread);
  }
  // Where the system does not say what a thread sleeps in, it may be the GIL.
  if (thread.doing.program_counter == 0 && sample.state == ThreadState::asleep && holder.thread != 0 &&
      holder.thread != id)
    sample.state = ThreadState::unknown;
  sample.collects = holder.collects && (holder.thread == id || sample.holder);
  if (!with_stacks_) return;

  const Python::RawStack raw = python_->raw_stack(id);
  const Time read = clock_.now();
  if (read - sample.seen.start > longest_read &&
      (thread.doing.program_counter == 0 || thread.status.schedule() != thread.schedule ||
       thread.status.doing() != thread.doing))
    throw TornRead();
  sample.seen.start = sample.seen.end = sample.seen.start + (read - sample.seen.start) / 2;
  if (sample.holder)
    sample.holder_stack = python_->stack_of(holder.thread, python_->raw_stack(holder.thread));
  sample.stack = python_->stack_of(id, raw);
}

void ProcessSampler::add_sleeping_stack(const Thread& thread, ThreadSample& sample) {
  Snapshot snapshot{.taken = clock_.origin() + sample.seen.start.time_since_epoch(),
                    .program_counter = thread.doing.program_counter,
                    .stack_pointer = thread.doing.stack_pointer,
                    .stack = std::vector<std::byte>(Snapshot::most_bytes)};
  snapshot.stack.resize(memory_.copy(snapshot.stack_pointer, snapshot.stack));
  if (thread.status.doing() != thread.doing) throw TornRead();
  sample.stack = unwinder_->stack_of(snapshot);
}

bool ProcessSampler::look_at(pid_t id, Thread& thread) {
  const auto number = static_cast<std::uint32_t>(id);
  for (const Snapshot& snapshot : thread.perf ? thread.perf->take() : std::vector<Snapshot>()) {
    const Time taken(snapshot.taken - clock_.origin());
    found_.samples.push_back(
        {{}, number, {taken, taken}, ThreadState::running, {}, unwinder_->stack_of(snapshot)});
  }
  const bool has_not_run = follow_schedule(id, thread);
  const Time now = clock_.now();
  const std::optional<ThreadStatus::Doing> doing = thread.status.doing();
  if (!doing) return false;
  const bool is_same = std::exchange(thread.doing, *doing) == *doing;
  const std::optional<std::size_t> last = std::exchange(thread.last, std::nullopt);
  if (last && has_not_run && is_same) {
    found_.samples[*last].seen.end = now;
    thread.last = last;
    return true;
  }
  if (thread.perf && doing->state == ThreadState::running) return true;

  ThreadSample sample{.thread = number, .seen = {now, now}, .state = doing->state};
  if (!doing->system_call.empty()) sample.system_call = table_.name(doing->system_call);
  if (hides_gil_ && (sample.state == ThreadState::on_lock || sample.state == ThreadState::asleep))
    sample.state = ThreadState::unknown;
  try {
    if (python_) add_python(thread, sample);
    if (unwinder_ && doing->program_counter != 0) add_sleeping_stack(thread, sample);
  } catch (const TornRead&) {
    ++found_.counters[counter::samples_torn];
    return true;
  }
  // The GIL's holder moves on while the thread sleeps.
  if (sample.state != ThreadState::running && sample.state != ThreadState::on_gil)
    thread.last = found_.samples.size();
  found_.samples.push_back(sample);
  return true;
}

bool ProcessSampler::sample() {
  for (auto thread = threads_.begin(); thread != threads_.end();) {
    if (look_at(thread->first, thread->second)) {
      ++thread;
      continue;
    }
    if (python_) python_->forget(thread->first);
    thread = threads_.erase(thread);
  }
  return !threads_.empty();
}

void ProcessSampler::name_native_stacks(std::vector<ThreadSample>& samples, bool is_wanted) {
  if (!unwinder_) return;
  for (ThreadSample& sample : samples) {
    if (sample.stack)
      sample.stack = is_wanted ? unwinder_->name_stacks(table_)[index_of(*sample.stack)] : Maybe<StackId>();
  }
}

Trace ProcessSampler::finish() {
  threads_.clear();
  name_native_stacks(found_.samples, true);
  return std::move(found_);
}

Trace ProcessSampler::copy(Interval within, bool with_native_stacks) {
  std::vector<ThreadSample> chosen;
  std::ranges::copy_if(found_.samples, std::back_inserter(chosen), [&](const ThreadSample& sample) {
    return sample.seen.start <= within.end && within.start <= sample.seen.end;
  });
  name_native_stacks(chosen, with_native_stacks);
  Trace copied{.provenance = found_.provenance};
  std::swap(found_.samples, chosen);
  append_samples(copied, found_, std::array{ProcessId{}}, {}, within);
  std::swap(found_.samples, chosen);
  return copied;
}

void ProcessSampler::keep_only(std::span<const Interval> stretches) {
  const auto is_outside = [&](Interval when) {
    return std::ranges::none_of(
        stretches, [&](Interval kept) { return when.start <= kept.end && kept.start <= when.end; });
  };
  for (auto& [id, thread] : threads_) {
    if (!thread.last) continue;
    const std::span<const ThreadSample> earlier = std::span(found_.samples).first(*thread.last);
    *thread.last -= std::ranges::count_if(earlier, is_outside, &ThreadSample::seen);
    if (is_outside(found_.samples[earlier.size()].seen)) thread.last.reset();
  }
  std::erase_if(found_.samples, [&](const ThreadSample& sample) { return is_outside(sample.seen); });
  std::erase_if(found_.core_waits, [&](const CoreWait& wait) { return is_outside(wait.ended_in); });
}

std::vector<pid_t> ProcessSampler::threads() const {
  std::vector<pid_t> ids;
  ids.reserve(threads_.size());
  for (const auto& [id, thread] : threads_) ids.push_back(id);
  return ids;
}

}  // namespace gpuwait::host
