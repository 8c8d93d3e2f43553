#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "scenarios/load/loaders.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

int load_priority(const Field& field) {
  if (field.quantity()) return field.count(-1000, 1000);
  return field.choice<int>({{"high", highest_priority},
                            {"highest", highest_priority},
                            {"low", 0},
                            {"lowest", 0},
                            {"normal", 0},
                            {"default", 0}});
}

StreamSpec legacy_default_stream() { return {.shared_name = "default", .kind = StreamKind::legacy_default}; }

// Changes the stream by what a task, a group or a step says about it.
void load_stream(const FieldTable& table, StreamSpec& stream) {
  const bool was_default = stream.kind == StreamKind::legacy_default || stream.kind == StreamKind::per_thread;
  if (const auto name = table.find("stream")) {
    if (was_default) stream.kind = StreamKind::non_blocking;
    stream.shared_name.clear();
    stream.number = 0;
    if (name->is_word("default") || name->is_word("legacy")) {
      stream = legacy_default_stream();
    } else if (name->is_word("per-thread")) {
      stream = {.kind = StreamKind::per_thread};
    } else if (const auto number = parse_quantity(name->text()); number && number->unit.empty()) {
      stream.number = name->count(0, limit::streams - 1);
    } else {
      stream.shared_name = name->name();
    }
  }
  const bool is_default = stream.kind == StreamKind::legacy_default || stream.kind == StreamKind::per_thread;
  if (const auto priority = table.find("priority")) {
    stream.priority = load_priority(*priority);
    if (is_default && stream.priority != 0)
      priority->fail("cannot be given to a default stream; use another");
  }
  if (const auto kind = table.find("stream_kind")) {
    if (is_default) kind->fail("cannot be given to a default stream; remove it");
    stream.kind = kind->choice<StreamKind>(
        {{"non-blocking", StreamKind::non_blocking}, {"blocking", StreamKind::blocking}});
  }
}

bool flag_or(const FieldTable& step, std::string_view key, bool otherwise) {
  const std::optional<Field> field = step.find(key);
  return field ? field->flag() : otherwise;
}

bool uses_stream(const Action& action) {
  if (const auto* event = std::get_if<EventStep>(&action)) return event->use != EventStep::Use::sync;
  if (const auto* sync = std::get_if<SyncStep>(&action)) return !sync->device;
  if (const auto* memory = std::get_if<AllocationStep>(&action)) return memory->async;
  if (const auto* host = std::get_if<HostTimeStep>(&action))
    return host->kind == HostTimeStep::Kind::function;
  return !std::holds_alternative<LockStep>(action) && !std::holds_alternative<ContextStep>(action);
}

// What a step inherits from the task and the groups around it.
struct Inherited {
  StreamSpec stream;
  std::string name;
  KernelSurroundings around;
  int depth = 0;
};

class StepLoader {
 public:
  StepLoader(StepSource& source, TaskSpec& task) : source_(source), task_(task) {}

  void load_list(const FieldTable& parent, const Inherited& inherited) {
    if (inherited.depth > limit::nesting)
      parent.fail(fmt::format("steps nest more than {} deep; flatten a group", limit::nesting));
    for (const FieldTable& step : parent.active("steps")) load_repeats(step, inherited);
  }

  std::size_t stream_index(const StreamSpec& stream, const FieldTable& table) {
    const auto found = std::ranges::find(task_.streams, stream);
    if (found != task_.streams.end()) return found - task_.streams.begin();
    if (task_.streams.size() == limit::streams)
      table.fail(fmt::format("a task may have {} streams; use fewer", format_count(limit::streams)));
    task_.streams.push_back(stream);
    return task_.streams.size() - 1;
  }

 private:
  static std::vector<std::string> keys(std::vector<std::string> own = {}) {
    own.insert(own.end(), {"name", "when", "repeat", "streams", "stream", "stream_kind", "priority"});
    return own;
  }

  void spend(const FieldTable& step) {
    if (++spent_ > limit::steps_per_job) {
      step.fail(fmt::format("a job may have {} steps, repeats counted; lower repeat or chunks",
                            format_count(limit::steps_per_job)));
    }
    if (--source_.steps_left < 0) {
      step.fail(fmt::format("a scenario may have {} steps over all its points; sweep fewer values",
                            format_count(limit::steps_in_all)));
    }
  }

  void load_repeats(const FieldTable& step, Inherited inherited) {
    load_stream(step, inherited.stream);
    if (const auto name = step.find("name")) inherited.name = name->name(".");
    const std::optional<Field> repeat = step.find("repeat");
    const std::optional<Field> spread = step.find("streams");
    const int streams = spread ? spread->count(1, limit::streams) : 1;
    const int repetitions = repeat ? repeat->count(0, limit::steps_per_job) : streams;
    if (streams > 1 &&
        (!inherited.stream.shared_name.empty() || inherited.stream.kind == StreamKind::per_thread)) {
      spread->fail("spreads over the task's own streams, so it cannot go with a named stream");
    }
    source_.text_left -= size_written_out(step) * repetitions;
    if (source_.text_left < 0) {
      step.fail(
          fmt::format("written out with their repeats, the steps have more than {} of text; lower repeat",
                      format_bytes(limit::text_of_steps)));
    }
    const int first_stream = inherited.stream.number;
    for (int i = 0; i < repetitions; ++i) {
      spend(step);
      inherited.stream.number = first_stream + (i % streams);
      if (repeat || spread) {
        inherited.around.repetition = i;
        inherited.around.repetitions = repetitions;
      }
      load_one(step, inherited);
    }
  }

  void add(const FieldTable& step, const Inherited& inherited, Action action) {
    std::optional<std::size_t> stream;
    if (uses_stream(action)) stream = stream_index(inherited.stream, step);
    task_.steps.push_back(
        {.action = std::move(action), .stream = stream, .name = inherited.name, .place = step.place()});
  }

  void load_one(const FieldTable& step, const Inherited& inherited) {
    if (step.has("kernel")) {
      KernelStep kernel = load_kernel_step(step, keys(), inherited.around);
      source_.items_left -= static_cast<int>(kernel.item_times.size());
      if (source_.items_left < 0) {
        step.fail(fmt::format("a scenario may have {} items over all its points; lower items or repeat",
                              format_count(limit::items_in_all)));
      }
      add(step, inherited, std::move(kernel));
    } else if (step.has("copy")) {
      load_copy(step, inherited);
    } else if (step.has("steps") || step.has("lock")) {
      load_group(step, inherited);
    } else {
      add(step, inherited, load_call(step));
    }
  }

  void load_group(const FieldTable& step, Inherited inherited) {
    step.allow(keys({"steps", "lock"}));
    std::ignore = step.require("steps", "[{ kernel = \"empty\" }]");
    const std::optional<Field> lock = step.find("lock");
    const bool locked = lock && !lock->is_word("none");
    if (locked) add(step, inherited, LockStep{.lock = lock->name(), .take = true});
    ++inherited.depth;
    load_list(step, inherited);
    if (locked) add(step, inherited, LockStep{.lock = lock->name(), .take = false});
  }

  void load_copy(const FieldTable& step, Inherited inherited) {
    using enum CopyStep::Direction;
    step.allow(keys({"copy", "size", "memory", "async", "chunks"}));
    CopyStep copy{.async = flag_or(step, "async", true)};
    // cudaMemcpy takes no stream.
    if (!copy.async) inherited.stream = legacy_default_stream();
    copy.direction = step.require("copy", "")
                         .choice<CopyStep::Direction>({{"to-device", to_device},
                                                       {"upload", to_device},
                                                       {"h2d", to_device},
                                                       {"htod", to_device},
                                                       {"to-host", to_host},
                                                       {"download", to_host},
                                                       {"d2h", to_host},
                                                       {"dtoh", to_host},
                                                       {"on-device", on_device},
                                                       {"d2d", on_device},
                                                       {"dtod", on_device}});
    if (const auto memory = step.find("memory")) {
      copy.pinned = memory->choice<bool>({{"pinned", true}, {"pageable", false}});
    }
    const std::int64_t bytes = step.require("size", "\"1MiB\"").bytes(1, limit::bytes);
    const std::optional<Field> chunked = step.find("chunks");
    const std::int64_t chunks =
        chunked ? chunked->integer(1, std::min<std::int64_t>(bytes, limit::steps_per_job)) : 1;
    for (std::int64_t i = 0; i < chunks; ++i) {
      if (i > 0) spend(step);
      copy.offset = bytes * i / chunks;
      copy.bytes = (bytes * (i + 1) / chunks) - copy.offset;
      add(step, inherited, copy);
    }
  }

  static Action load_sync(const FieldTable& step, const Field& sync) {
    step.allow(keys({"sync", "event"}));
    const int what = sync.choice<int>({{"stream", 0}, {"device", 1}, {"event", 2}});
    if (what == 2)
      return EventStep{.use = EventStep::Use::sync, .event = step.require("event", "\"done\"").name()};
    if (const auto event = step.find("event")) event->fail("goes with sync = \"event\"");
    return SyncStep{.device = what == 1};
  }

  static Action load_call(const FieldTable& step) {
    const auto alone = [&](const char* key) {
      if (step.has(key)) step.allow(keys({key}));
      return step.find(key);
    };
    if (const auto size = alone("memset")) return MemsetStep{size->bytes(1, limit::bytes)};
    if (const auto event = alone("record")) return EventStep{EventStep::Use::record, event->name()};
    if (const auto event = alone("wait")) return EventStep{EventStep::Use::wait, event->name()};
    if (const auto time = alone("host")) return HostTimeStep{HostTimeStep::Kind::work, time->time()};
    if (const auto time = alone("sleep")) return HostTimeStep{HostTimeStep::Kind::sleep, time->time()};
    if (const auto time = alone("host_function"))
      return HostTimeStep{HostTimeStep::Kind::function, time->time()};
    if (const auto context = alone("context")) return context->choice<ContextStep>({{"create", {}}});
    if (const auto sync = step.find("sync")) return load_sync(step, *sync);
    if (const auto buffer = step.find("malloc")) {
      step.allow(keys({"malloc", "size", "async"}));
      return AllocationStep{buffer->name(), step.require("size", "\"64MiB\"").bytes(1, limit::bytes),
                            flag_or(step, "async", false)};
    }
    if (const auto buffer = step.find("free")) {
      step.allow(keys({"free", "async"}));
      return AllocationStep{buffer->name(), std::nullopt, flag_or(step, "async", false)};
    }
    refuse(step);
  }

  [[noreturn]] static void refuse(const FieldTable& step) {
    const std::vector<std::string> kinds{"kernel",        "copy",    "memset", "record", "wait",
                                         "sync",          "malloc",  "free",   "host",   "sleep",
                                         "host_function", "context", "lock",   "steps"};
    for (const Field& field : step.fields()) {
      // "blocks" is spelt much like "lock", but is a key of its own and not a misspelling.
      if (field.key() != "blocks" && near_miss(field.key(), kinds))
        field.fail("is no kind of step; " + suggest(field.key(), kinds));
    }
    if (step.has("blocks") || step.has("block_time")) std::ignore = step.require("kernel", "\"spin\"");
    step.fail(
        fmt::format("this step does not say what it is; give it one of the keys {}", fmt::join(kinds, ", ")));
  }

  StepSource& source_;
  TaskSpec& task_;
  int spent_ = 0;
};

}  // namespace

void load_steps(const FieldTable& table, StepSource& source, TaskSpec& task) {
  const Field steps = table.require("steps", R"([{ kernel = "spin", block_time = "100us" }])");
  Inherited inherited{.around = {.folder = source.folder, .seed = source.seed}};
  load_stream(table, inherited.stream);
  StepLoader loader(source, task);
  if (task.graph != GraphMode::none) loader.stream_index(inherited.stream, table);
  loader.load_list(table, inherited);
  if (task.steps.empty())
    steps.fail("leaves the task with nothing to do; add a step, or give the task a `when`");
}

}  // namespace gpuwait
