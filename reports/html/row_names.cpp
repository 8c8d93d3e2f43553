#include "reports/html/row_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/ranks/collectives.hpp"
#include "analysis/trace_index.hpp"
#include "reports/document/short_name.hpp"
#include "reports/labels.hpp"

namespace gpuwait {
namespace {

// Numbers the texts that repeat within one scope.
class Namer {
 public:
  RowNames::Name name(std::string text, std::optional<TrialId> trial = {}, ProcessId process = {}) {
    if (const int uses = ++uses_[{trial, process, text}]; uses > 1) text += fmt::format(" ({})", uses);
    return {orders_.try_emplace(text, orders_.size()).first->second, text};
  }

 private:
  std::map<std::tuple<std::optional<TrialId>, ProcessId, std::string>, int> uses_;
  std::map<std::string, std::size_t> orders_;
};

// A process whose rank is stated has it in its name already.
std::string process_text(const Collectives& collectives, const Process& process) {
  const std::optional<std::uint32_t> rank = collectives.rank_of(process);
  const std::string name = short_name(process_label(process));
  return rank && collectives.has_several_ranks() && !process.rank ? fmt::format("{} (rank {})", name, *rank)
                                                                  : name;
}

std::string device_text(const Collectives& collectives, const Device& device) {
  const std::vector<Participant>& ranks = collectives.participants().all;
  if (ranks.size() < 2 || std::ranges::count(ranks, &device, &Participant::device) != 1)
    return fmt::format("GPU {}", device.ordinal);
  return fmt::format("GPU {} (rank {})", device.ordinal,
                     std::ranges::find(ranks, &device, &Participant::device)->rank);
}

}  // namespace

RowNames::RowNames(const Analysis& analysis) : has_trials_(!analysis.trace().trials.empty()) {
  const Trace& trace = analysis.trace();
  // The first in which each is used.
  std::map<ProcessId, std::optional<TrialId>> process_trials;
  std::map<StreamId, std::optional<TrialId>> stream_trials;
  for (const Op* op : analysis.index().by_start()) {
    if (!op->task) continue;
    const Task& task = trace.tasks[*op->task];
    process_trials.try_emplace(trace.streams[op->stream].process, task.trial);
    stream_trials.try_emplace(op->stream, task.trial);
    if (op->thread && task.release != Release::launches)
      task_threads_.try_emplace(thread_of(trace, *op), task.name);
  }
  Namer namer;
  for (const Process& process : trace.processes) {
    processes_.push_back(namer.name(process_text(analysis.collectives(), process),
                                    process_trials[trace.processes.id_of(process)]));
  }
  namer = {};
  std::map<ProcessId, std::set<DeviceId>> gpus;
  for (const Stream& stream : trace.streams) gpus[stream.process].insert(stream.device);
  for (const Stream& stream : trace.streams) {
    const bool has_one_gpu = gpus[stream.process].size() == 1;
    streams_.push_back(namer.name(
        (stream.number ? "" : "stream ") + (has_one_gpu ? stream_label(stream) : stream_label(trace, stream)),
        stream_trials[trace.streams.id_of(stream)], stream.process));
  }
  namer = {};
  for (const Device& device : trace.devices)
    devices_.push_back(namer.name(device_text(analysis.collectives(), device)));
}

RowNames::Name RowNames::of(ThreadKey thread) const {
  if (const auto task = task_threads_.find(thread); task != task_threads_.end())
    return {0, "thread of " + task->second};
  if (has_trials_ || !thread.number) return {SIZE_MAX, task_threads_.empty() ? "threads" : "other threads"};
  return {*thread.number, fmt::format("thread {}", *thread.number)};
}

}  // namespace gpuwait
