#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <set>

#include "scenarios/load/loaders.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

Timing load_timing(const FieldTable& top, const Sweep& sweep) {
  const auto find = [&](const std::string& key) {
    const std::optional<Field> set = sweep.setting(key);
    return set ? set : top.find(key);
  };
  Timing timing{.duration = 1s, .warmup = 50ms, .round_gap = 200us};
  const std::optional<Field> duration = find("duration");
  if (duration) timing.duration = duration->positive_time();
  if (const auto rounds = find("rounds")) {
    if (sweep.setting("rounds") && top.has("duration")) {
      rounds->fail("does not apply: this scenario runs for a duration; use --set duration=5s");
    }
    if (duration) duration->fail("does not apply: this scenario runs in rounds; set only rounds");
    timing.duration = {};
    timing.rounds = rounds->count(1, limit::rounds);
  }
  if (const auto warmup = find("warmup")) timing.warmup = warmup->time();
  if (const auto gap = find("round_gap")) {
    if (timing.rounds == 0) gap->fail("needs rounds");
    timing.round_gap = gap->time();
  }
  if (const auto timeout = find("timeout")) timing.timeout = timeout->positive_time();
  return timing;
}

ReleaseSpec load_release(const FieldTable& task, bool in_rounds) {
  ReleaseSpec release{.kind = in_rounds ? Release::rounds : Release::back_to_back};
  const std::optional<Field> field = task.find("release");
  if (!field || (!in_rounds && field->is_word("back-to-back"))) return release;
  if (!field->node().is_table())
    field->fail(R"(must be a table, such as { every = "2ms" } or { at = "200us" })");
  const FieldTable table = field->section();
  table.allow({"every", "poisson", "pause", "at", "jitter"});
  bool chosen = false;
  for (const Field& key : table.fields()) {
    if (key.key() == "jitter") {
      if (table.has("poisson")) key.fail("adds nothing to Poisson releases; remove it");
      release.jitter = key.time();
      continue;
    }
    if (std::exchange(chosen, true))
      key.fail("is a second way to release; keep one of every, poisson, pause and at");
    if (in_rounds && key.key() != "at")
      key.fail("does not go with rounds; use at, or give the scenario a duration");
    if (!in_rounds && key.key() == "at") key.fail("needs rounds; use every, or put rounds = 200 at the top");
    if (key.key() == "every") release.kind = Release::periodic;
    if (key.key() == "poisson") release.kind = Release::poisson;
    const bool may_be_zero = key.key() == "at" || key.key() == "pause";
    release.time = may_be_zero ? key.time() : key.positive_time();
  }
  if (release.kind == Release::periodic && release.jitter > release.time) {
    table.require("jitter", "").fail("is longer than every, so jobs would change places; shorten it");
  }
  return release;
}

void load_cpus(const Field& cpus, TaskSpec& task) {
  if (cpus.node().is_string() && !cpus.quantity()) {
    task.shares_cpu = cpus.choice<bool>({{"any", false}, {"shared", true}});
    return;
  }
  for (const Field& cpu : cpus.list()) task.cpus.push_back(cpu.count(0, CPU_SETSIZE - 1));
}

TaskSpec load_task(const FieldTable& unnamed, const Timing& timing, StepSource& source) {
  const std::optional<Field> name = unnamed.find("name");
  const FieldTable table = unnamed.owned_by(name ? fmt::format("task \"{}\"", name->text()) : "task");
  table.allow({"name", "when", "steps", "priority", "process", "release", "stream", "stream_kind", "copies",
               "in_flight", "cpus", "context", "partition", "graph", "command"});
  TaskSpec task{
      .name = table.require("name", "\"urgent\"").name("#"), .place = table.place(), .process = "main"};
  if (const auto process = table.find("process")) task.process = process->name("#");
  if (const auto copies = table.find("copies")) task.copies = copies->count(0, limit::threads);
  task.release = load_release(table, timing.rounds > 0);
  if (const auto in_flight = table.find("in_flight")) {
    task.in_flight = in_flight->count(1, limit::in_flight);
    if (task.in_flight > 1 && timing.rounds > 0)
      in_flight->fail("does not go with rounds, which have one job each");
  }
  if (const auto cpus = table.find("cpus")) load_cpus(*cpus, task);
  if (const auto context = table.find("context")) {
    task.own_context = context->choice<bool>({{"shared", false}, {"own", true}});
  }
  if (const auto partition = table.find("partition"); partition && !partition->is_word("none")) {
    task.partition = partition->name();
    if (task.own_context) partition->fail("is a context itself; remove context = \"own\"");
  }
  if (const auto graph = table.find("graph")) {
    task.graph = graph->choice<GraphMode>({{"false", GraphMode::none},
                                           {"off", GraphMode::none},
                                           {"no", GraphMode::none},
                                           {"true", GraphMode::plain},
                                           {"on", GraphMode::plain},
                                           {"yes", GraphMode::plain},
                                           {"node-priorities", GraphMode::node_priorities}});
  }
  load_steps(table, source, task);
  return task;
}

void load_environment(const FieldTable& table, ProcessSetup& setup) {
  if (const auto environment = table.find("env")) {
    for (const Field& variable : environment->section().fields()) {
      const std::string& name = variable.key();
      if (name == "CUDA_VISIBLE_DEVICES" || name == "CUDA_DEVICE_ORDER")
        variable.fail("is set by gpuwait; use --device");
      if (name == "CUDA_MPS_PIPE_DIRECTORY") variable.fail("is set by gpuwait; use mps = true");
      if (name.empty() || name.find('=') != std::string::npos) variable.fail("is not a variable's name");
      if ((name + variable.text()).find('\0') != std::string::npos) variable.fail("has a NUL; remove it");
      setup.environment[name] = variable.text();
    }
  }
  // Without MPS these do nothing, so that a sweep can switch MPS on and off around them.
  if (const auto threads = table.find("mps_threads")) {
    const int percent = threads->percent(1);
    if (setup.mps && percent < 100)
      setup.environment["CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"] = std::to_string(percent);
  }
  if (const auto priority = table.find("mps_priority")) {
    const bool below =
        priority->choice<bool>({{"normal", false}, {"high", false}, {"below-normal", true}, {"low", true}});
    if (setup.mps && below) setup.environment["CUDA_MPS_CLIENT_PRIORITY"] = "1";
  }
}

CommandSpec load_command(const FieldTable& unnamed, bool mps) {
  CommandSpec command{.name = unnamed.require("name", "\"server\"").name("#")};
  const FieldTable table = unnamed.owned_by(fmt::format("task \"{}\"", command.name));
  table.allow({"name", "when", "command", "range", "settle", "env", "mps_threads", "mps_priority"});
  command.place = table.place();
  const Field words = table.require("command", "");
  if (!words.node().is_array() || words.list().empty()) {
    words.fail(
        R"(must list the program and its arguments, such as ["python", "serve.py"]; no shell splits it)");
  }
  for (const Field& word : words.list()) {
    if (word.text().find('\0') != std::string::npos) word.fail("has a NUL; remove it");
    command.words.push_back(word.text());
  }
  if (const auto range = table.find("range")) command.range = range->name();
  if (const auto settle = table.find("settle")) command.settle = settle->time();
  ProcessSetup setup{.mps = mps};
  load_environment(table, setup);
  command.environment = std::move(setup.environment);
  return command;
}

ProcessSpec load_process(const FieldTable& unnamed, bool mps) {
  unnamed.allow({"name", "when", "copies", "env", "wait", "partitions", "mps_threads", "mps_priority"});
  ProcessSpec process{.name = unnamed.require("name", "\"main\"").name("#"), .setup = {.mps = mps}};
  const FieldTable table = unnamed.owned_by(fmt::format("process \"{}\"", process.name));
  if (const auto copies = table.find("copies")) process.copies = copies->count(0, limit::processes);
  if (const auto wait = table.find("wait")) {
    process.setup.wait = wait->choice<WaitMode>(
        {{"spin", WaitMode::spin}, {"yield", WaitMode::yield}, {"blocking", WaitMode::blocking}});
  }
  load_environment(table, process.setup);
  if (const auto partitions = table.find("partitions")) {
    std::optional<Partition> rest;
    for (const Field& size : partitions->section().fields()) {
      if (!size.is_word("rest")) {
        process.partitions.push_back({size.key(), size.count(1, 10'000)});
      } else if (std::exchange(rest, Partition{size.key(), std::nullopt})) {
        size.fail("is a second partition that takes the rest; give it a number of SMs");
      }
    }
    if (rest) process.partitions.push_back(*rest);
  }
  return process;
}

// A [[process]] that no task names is most likely a misspelling, and its settings would be lost silently.
void check_named(const FieldTable& process, const std::string& name, const FieldTable& top) {
  std::vector<std::string> named;
  for (const Field& task : top.require("task", "").list()) {
    const toml::node* written = task.node().as_table()->get("process");
    named.push_back(written == nullptr ? "main" : as_written(*written));
    if (named.back() == name || named.back().starts_with('$')) return;
  }
  process.require("name", "").fail("is a process that no task names; " + suggest(name, named));
}

}  // namespace

Mix load_mix(const toml::table& document, const Sweep& sweep, const Bindings& point, StepSource& source) {
  const FieldTable top(document, "", &point);
  if (!top.has("task"))
    top.fail("the scenario has no [[task]]; `gpuwait show priority-latency` prints an example");
  Mix mix{.point = sweep.point(point), .timing = load_timing(top, sweep)};
  const std::optional<Field> mps_switch = top.find("mps");
  const bool mps = mps_switch && mps_switch->flag();

  std::set<std::string> names;
  for (const FieldTable& table : top.active("task")) {
    const std::string& name = table.has("command")
                                  ? mix.commands.emplace_back(load_command(table, mps)).name
                                  : mix.tasks.emplace_back(load_task(table, mix.timing, source)).name;
    if (!names.insert(name).second) {
      table.require("name", "").fail("is the name of an earlier task; choose another, or use copies");
    }
  }
  for (const FieldTable& table : top.active("process")) {
    ProcessSpec process = load_process(table, mps);
    check_named(table, process.name, top);
    if (std::ranges::find(mix.processes, process.name, &ProcessSpec::name) != mix.processes.end()) {
      table.require("name", "").fail("is the name of an earlier process; choose another");
    }
    mix.processes.push_back(std::move(process));
  }
  for (const TaskSpec& task : mix.tasks) {
    if (std::ranges::find(mix.processes, task.process, &ProcessSpec::name) != mix.processes.end()) continue;
    mix.processes.push_back({.name = task.process, .setup = {.mps = mps}});
  }
  std::erase_if(mix.tasks,
                [&](const TaskSpec& task) { return task.copies * mix.process_of(task).copies == 0; });
  std::erase_if(mix.processes, [&](const ProcessSpec& process) {
    return std::ranges::find(mix.tasks, process.name, &TaskSpec::process) == mix.tasks.end();
  });

  if (mix.tasks.empty()) {
    const std::string at = point.empty() ? "" : " at the point " + label_of(mix.point);
    if (!mix.commands.empty()) {
      top.fail(fmt::format("only commands run{}; add a task with steps, or use `gpuwait record`", at));
    }
    top.fail(fmt::format("no task runs{}; look at `when` and copies", at));
  }
  auto processes = static_cast<int>(mix.commands.size());
  for (const ProcessSpec& process : mix.processes) processes += process.copies;
  if (processes > limit::processes || mix.thread_count() > limit::threads) {
    top.fail(fmt::format("{} tasks in {} processes are too many; the limits are {} and {}, copies counted",
                         mix.thread_count(), processes, limit::threads, limit::processes));
  }
  return mix;
}

}  // namespace gpuwait
