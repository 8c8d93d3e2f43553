#include "scenarios/stand_in/stand_in.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/path/bottlenecks.hpp"
#include "analysis/ranks/collectives.hpp"
#include "analysis/replay/kernel_times.hpp"
#include "scenarios/stand_in/typical_job.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_ops_read = 200'000;
constexpr std::size_t most_tasks = 8;
constexpr int split_factor = 10;

std::string toml_time(Nanos time) {
  const double micros = std::chrono::duration<double, std::micro>(time).count();
  return micros < 1000 ? fmt::format(R"("{:.{}f}us")", micros, micros < 100 ? 1 : 0)
                       : fmt::format(R"("{:.3f}ms")", micros / 1000);
}

struct StandInTask {
  std::string name;
  TypicalJob job;
  const TypicalJob::Step* largest = nullptr;  // of its kernels, or else its first step
  std::string process;
};

class StandInWriter {
 public:
  explicit StandInWriter(const Analysis& analysis)
      : analysis_(analysis),
        trace_(analysis.trace()),
        workload_(workload_of(analysis, std::nullopt, {}, most_ops_read)) {}

  std::string write() {
    if (!analysis_.collectives().all().empty())
      throw InputError(
          "--scenario: these ranks wait for each other in collectives, which a scenario cannot stand in for; "
          "`gpuwait whatif` can replay them");
    choose_tasks();
    if (tasks_.empty())
      throw InputError(
          "--scenario: the trace has no jobs whose kernels have their launches, their shapes and their GPU's "
          "limits; record the program with `gpuwait record`");
    write_head();
    if (tasks_.size() > 1) {
      write_cases();
    } else if (has_processes()) {
      put("\n[params]\nmps = [false, true]\n");
    }
    for (const StandInTask& task : tasks_) {
      if (task.job.processes > 1)
        put("\n[[process]]\nname = \"{}\"\ncopies = {}\n", task.process,
            std::min<std::int64_t>(task.job.processes, 16));
    }
    for (const StandInTask& task : tasks_) write_task(task);
    return text_;
  }

 private:
  template <class... Values>
  void put(fmt::format_string<Values...> format, Values&&... values) {
    text_ += fmt::format(format, std::forward<Values>(values)...);
  }

  [[nodiscard]] Nanos contention_of(const JobSet* set) const {
    for (const PathProfile& profile : analysis_.paths()) {
      const auto found = std::ranges::find(profile.bottlenecks, Reason::contention, &Bottleneck::reason);
      if (profile.set == set && found != profile.bottlenecks.end()) return found->gain;
    }
    return {};
  }

  [[nodiscard]] std::string name_for(const Workload::Party& party) const {
    std::string name = party.is_other_work ? "other" : party.set->name.substr(0, 40);
    if (party.set->source == JobSet::Source::period || party.set->source == JobSet::Source::whole_trace)
      name = "program";
    std::ranges::replace_if(
        name, [](unsigned char letter) { return letter > 127 || std::isalnum(letter) == 0; }, '_');
    const bool is_taken = name.empty() || std::ranges::count(tasks_, name, &StandInTask::name) > 0;
    return is_taken ? fmt::format("{}-{}", name, tasks_.size() + 1) : name;
  }

  // The first is the one that waits most.
  void choose_tasks() {
    std::vector<std::uint32_t> parties(workload_.parties.size());
    for (std::uint32_t i = 0; i < parties.size(); ++i) parties[i] = i;
    std::ranges::stable_sort(parties, std::greater{},
                             [&](std::uint32_t i) { return contention_of(workload_.parties[i].set); });
    std::map<ProcessId, std::size_t> processes;
    tasks_.reserve(most_tasks);  // each points into itself
    for (const std::uint32_t party : parties) {
      if (tasks_.size() == most_tasks ||
          workload_.parties[party].device != workload_.parties[parties.front()].device)
        continue;
      TypicalJob job = typical_job_of(analysis_, workload_, party);
      if (job.steps.empty()) continue;
      StandInTask& task = tasks_.emplace_back(name_for(workload_.parties[party]), std::move(job));
      task.largest = &*std::ranges::max_element(task.job.steps, {}, [&](const TypicalJob::Step& step) {
        return runs_on_sms(*step.op) ? block_time(step) : Nanos{};
      });
      const std::size_t process =
          processes.try_emplace(trace_.streams[task.largest->op->stream].process, processes.size())
              .first->second;
      task.process = process == 0 ? "main" : fmt::format("process-{}", process + 1);
      if (task.job.processes > 1) task.process = task.name + "-process";
    }
  }

  [[nodiscard]] const Footprint& footprint(const TypicalJob::Step& step) const {
    return workload_.footprint_of(trace_, *step.op).value();
  }
  [[nodiscard]] Nanos block_time(const TypicalJob::Step& step) const {
    return std::chrono::duration_cast<Nanos>(step.time / footprint(step).waves);
  }
  [[nodiscard]] Nanos stagger(Nanos block) const {
    return std::chrono::duration_cast<Nanos>(block * workload_.constants.spread.value);
  }
  [[nodiscard]] std::int64_t blocks(const TypicalJob::Step& step, int factor = 1) const {
    return std::llround(std::min<double>(blocks_of(trace_.shapes[*step.op->shape]) * factor, INT32_MAX));
  }

  // The other work's kernel with the longest blocks. Null if there is none.
  [[nodiscard]] const TypicalJob::Step* blocker() const {
    const TypicalJob::Step* longest = nullptr;
    for (const StandInTask& task : std::span(tasks_).subspan(1)) {
      if (runs_on_sms(*task.largest->op) &&
          (longest == nullptr || block_time(*task.largest) > block_time(*longest)))
        longest = task.largest;
    }
    return longest;
  }

  [[nodiscard]] bool shares_stream(const StandInTask& task) const {
    return std::ranges::count_if(tasks_,
                                 [&](const StandInTask& each) {
                                   return each.largest->op->stream == task.largest->op->stream;
                                 }) > 1 &&
           task.largest->op->stream == tasks_.front().largest->op->stream;
  }
  [[nodiscard]] bool has_processes() const {
    return std::ranges::any_of(tasks_, [](const StandInTask& task) { return task.process != "main"; });
  }
  [[nodiscard]] int priority_of(const StandInTask& task) const {
    return trace_.priority_of(*task.largest->op).value_or(0);
  }

  void write_head() {
    const Nanos duration = std::clamp<Nanos>(200 * tasks_.front().job.period, 1s,
                                             std::max<Nanos>(4s, 10 * tasks_.front().job.period));
    put("# Stands in for a recording on a GPU of {} SMs. Its kernels only wait, with the shapes and block "
        "times of the\n"
        "# program's, so they compete for SMs as those did, but not for bandwidth.\n",
        trace_.devices[trace_.streams[tasks_.front().largest->op->stream].device]
            .limits.value_or(DeviceLimits{})
            .sms);
    put("question = \"How long does {} take{}?\"\nduration = \"{}s\"\n", tasks_.front().name,
        tasks_.size() > 1 ? " beside the other work, and what helps" : "",
        std::chrono::ceil<std::chrono::seconds>(duration).count());
    if (has_processes()) put("mps = \"$mps\"\n");
    if (tasks_.size() == 1 && !has_processes() && tasks_.front().job.threads == 1)
      put("# No other thread used that GPU, so nothing competes here. Waits among one thread's own streams "
          "are left out.\n");
  }

  void write_cases() {
    const TypicalJob::Step* longest = blocker();
    const bool is_shared = shares_stream(tasks_.front());
    const auto write_blocks = [&](int factor) {
      const Nanos time = block_time(*longest) / factor;
      put("other_blocks = {}\nother_block_time = {}\nother_stagger = {}\n", blocks(*longest, factor),
          toml_time(time), toml_time(stagger(time)));
    };
    put("\n[params]\nurgent_priority = {}\n", priority_of(tasks_.front()));
    if (is_shared) put("urgent_stream = \"shared\"\n");
    if (has_processes()) {
      put("mps = {}\n", !sliced_context_of(analysis_.index(), *tasks_.front().largest->op));
    } else {
      put("urgent_partition = \"none\"\nother_partition = \"none\"\nurgent_sms = 16\n");
    }
    if (longest != nullptr) write_blocks(1);
    const auto write_case = [&](std::string_view name, std::string_view lines) {
      put("\n[[case]]\nname = \"{}\"\n{}{}", name, lines,
          is_shared && !lines.empty() ? "urgent_stream = 0\n" : "");
    };
    const std::string urgent = "urgent_priority = \"high\"\n";
    write_case("recorded", "");
    write_case("priority", urgent);
    if (has_processes()) {
      write_case("mps", "mps = true\n");
      write_case("mps-priority", "mps = true\n" + urgent);
    }
    if (longest != nullptr) {
      write_case(has_processes() ? "mps-priority-split" : "priority-split",
                 (has_processes() ? "mps = true\n" : "") + urgent);
      write_blocks(split_factor);
    }
    if (has_processes()) return;
    write_case("partition", "urgent_partition = \"small\"\nother_partition = \"large\"\n");
    put("\n[[process]]\nname = \"main\"\npartitions = {{ small = \"$urgent_sms\", large = \"rest\" }}\n");
  }

  // Jitter is uniform, so its width is that of the same deviation.
  void write_release(const TypicalJob& job) {
    const auto jitter = std::chrono::duration_cast<Nanos>(job.wait_deviation * std::sqrt(12.0));
    if (!job.is_by_clock) {
      const Nanos width = std::min(jitter, 2 * job.mean_wait);
      if (job.mean_wait > 10us)
        put("release = {{ pause = {}, jitter = {} }}\n", toml_time(job.mean_wait - width / 2),
            toml_time(width));
    } else if (job.wait_deviation > job.mean_wait * 2 / 3) {
      put("release = {{ poisson = {} }}\n", toml_time(job.mean_wait));
    } else {
      put("release = {{ every = {}, jitter = {} }}\n", toml_time(job.mean_wait),
          toml_time(std::min(jitter * 7 / 10, job.mean_wait)));
    }
  }

  // The built-in kernel comes with four numbers of registers. Shared memory makes up for too few, so that an
  // SM holds as many blocks.
  [[nodiscard]] std::string needs_of(const TypicalJob::Step& step) const {
    const Shape& shape = trace_.shapes[*step.op->shape];
    const DeviceLimits& limits = trace_.devices[trace_.streams[step.op->stream].device].limits.value();
    const int per_sm = footprint(step).block.per_sm;
    BlockNeeds needs{.threads = static_cast<int>(shape.block[0] * shape.block[1] * shape.block[2]),
                     .dynamic_shared = *shape.shared_memory};
    for (const int registers : {64, 128, 255}) {
      BlockNeeds more = needs;
      more.registers = registers;
      if (needs.registers < *shape.registers && blocks_per_sm(more, limits) >= per_sm) needs = more;
    }
    while (blocks_per_sm(needs, limits) > per_sm) needs.dynamic_shared += 1024;
    return fmt::format(
        "threads = {}{}{}", needs.threads,
        needs.registers == 32 ? "" : fmt::format(", registers = {}", needs.registers),
        needs.dynamic_shared == 0 ? "" : fmt::format(", shared_memory = {}", needs.dynamic_shared));
  }

  [[nodiscard]] std::string op_text(const TypicalJob::Step& step) const {
    const Op& op = *step.op;
    if (!runs_on_sms(op)) {
      return fmt::format(R"(copy = "{}", size = {}{})",
                         op.direction == CopyDirection::to_host ? "to-host" : "to-device", *op.bytes,
                         op.pageable == true ? R"(, memory = "pageable")" : "");
    }
    const TypicalJob::Step* longest = tasks_.size() > 1 ? blocker() : nullptr;
    if (longest != nullptr && op.name == longest->op->name && op.shape == longest->op->shape &&
        op.stream == longest->op->stream && abs(step.time - longest->time) <= longest->time / 10) {
      return fmt::format(
          R"(kernel = "spin", blocks = "$other_blocks", {}, block_time = "$other_block_time", stagger = "$other_stagger")",
          needs_of(step));
    }
    return fmt::format(R"(kernel = "spin", blocks = {}, {}, block_time = {}{})", blocks(step), needs_of(step),
                       toml_time(block_time(step)),
                       footprint(step).waves > 1 && block_time(step) > 50us
                           ? ", stagger = " + toml_time(stagger(block_time(step)))
                           : "");
  }

  void write_task(const StandInTask& task) {
    const bool is_urgent = &task == &tasks_.front();
    const TypicalJob& job = task.job;
    put("\n[[task]]\nname = \"{}\"\n", task.name);
    if (task.process != "main") put("process = \"{}\"\n", task.process);
    if (is_urgent && tasks_.size() > 1) {
      put("priority = \"$urgent_priority\"\n");
    } else if (priority_of(task) != 0) {
      put("priority = {}\n", priority_of(task));
    }
    if (shares_stream(task)) put("stream = \"{}\"\n", is_urgent ? "$urgent_stream" : "shared");
    if (tasks_.size() > 1 && !has_processes())
      put("partition = \"${}_partition\"\n", is_urgent ? "urgent" : "other");
    if (job.threads > 1) put("copies = {}\n", std::min<std::int64_t>(job.threads, 64));
    if (job.runs_ahead) put("in_flight = 2\n");
    write_release(job);
    put("steps = [\n");
    for (const TypicalJob::Step& step : job.steps) {
      const std::string host = step.host >= 2us ? "{ host = " + toml_time(step.host) + " }, " : "";
      if (step.repeat > 1) {
        put("  {{ repeat = {}, steps = [{}{{ {} }}] }},\n", step.repeat, host, op_text(step));
      } else {
        put("  {}{}{{ {} }},\n", step.follows_sync ? R"({ sync = "stream" }, )" : "", host, op_text(step));
      }
    }
    if (job.host_after > 20us)
      put("  {{ sync = \"stream\" }}, {{ host = {} }},\n", toml_time(job.host_after));
    put("]\n");
  }

  const Analysis& analysis_;
  const Trace& trace_;
  Workload workload_;
  std::vector<StandInTask> tasks_;
  std::string text_;
};

}  // namespace

std::string stand_in_scenario(const Analysis& analysis) {
  const std::optional<ScenarioSource>& source = analysis.trace().provenance.scenario;
  if (!source) return StandInWriter(analysis).write();
  std::string text = source->text;
  for (const std::string& setting : source->overrides)
    text += "\n# It was run with --set " + printable(setting) + '\n';
  return text;
}

}  // namespace gpuwait
