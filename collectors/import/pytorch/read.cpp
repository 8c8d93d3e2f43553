#include "collectors/import/pytorch/read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "collectors/import/imported_trace.hpp"
#include "collectors/import/pytorch/events.hpp"
#include "collectors/import/pytorch/microseconds.hpp"
#include "collectors/import/refusal.hpp"
#include "collectors/spool/op_names.hpp"
#include "trace/interner.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::importing {
namespace {

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The CUpti_ActivityMemcpyKind of "Memcpy HtoD (Pageable -> Device)".
std::int64_t copy_kind(std::string_view name) {
  constexpr std::array kinds{"HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"};
  const auto* found = std::ranges::find_if(kinds, [&](const char* kind) { return contains(name, kind); });
  return found == kinds.end() ? 0 : found - kinds.begin() + 1;
}

std::optional<bool> is_pageable(std::string_view name) {
  if (contains(name, "Pageable")) return true;
  return contains(name, "->") && !contains(name, "Unknown") ? std::optional(false) : std::nullopt;
}

// "train.py(41): main" is "train.py:41 main", and a method of any one object is that of its class.
std::string frame_name(std::string_view name) {
  if (const std::size_t address = name.find(" object at 0x"); address != std::string_view::npos)
    return std::string(name.substr(0, address)) + '>';
  const std::size_t close = name.find("): ");
  const std::size_t open = name.rfind('(', close);
  if (close == std::string_view::npos || open == std::string_view::npos) return std::string(name);
  return fmt::format("{}:{} {}", name.substr(0, open), name.substr(open + 1, close - open - 1),
                     name.substr(close + 3));
}

// Until 2022 PyTorch wrote its own ranges, such as ProfilerStep#3, and the user's as operators. Its real
// operators have a namespace or are a backward function.
bool is_range(std::string_view name, bool is_old_operator) {
  if (contains(name, "::")) return false;
  return contains(name, "#") || (is_old_operator && !contains(name, "Backward"));
}

Maybe<std::int64_t> bytes_of(Number elements, std::string_view type) {
  static const std::map<std::string_view, int> sizes{{"Bool", 1}, {"Byte", 1},     {"Char", 1},
                                                     {"Half", 2}, {"BFloat16", 2}, {"Float", 4},
                                                     {"Int", 4},  {"Double", 8},   {"Long", 8}};
  const auto size = sizes.find(type);
  if (size == sizes.end() || !elements || *elements < 0 || *elements > INT64_MAX / 8) return std::nullopt;
  return *elements * size->second;
}

class Reader {
 public:
  explicit Reader(Records& records)
      : records_(records), names_(records.trace.names), shapes_(records.trace.shapes) {}

  void add(const Event& event) {
    if (event.phase == "M" && event.name == "process_name") {
      records_.programs[event.pid] = event.arguments.name;
    }
    if (event.phase != "X" && event.category != Category::sync) return;
    switch (event.category) {
      case Category::kernel:
      case Category::copy:
      case Category::memset:
        add_op(event);
        break;
      case Category::call:
        add_call(event);
        break;
      case Category::sync:
        add_sync(event.arguments);
        break;
      case Category::overhead:
      case Category::annotation:
        add_span(event);
        break;
      case Category::cpu_op:
      case Category::python:
        add_frame(event);
        break;
      case Category::window:
        if (const auto start = parse_microseconds(event.start)) window_start_ = Time{*start};
        break;
      default:
        break;
    }
  }

  void finish(const Preamble& preamble) {
    if (damage_) throw Defect(*damage_);
    drop_ops_at_zero();
    if (records_.trace.ops.empty()) {
      throw Refusal(records_.trace.counters.contains(counter::ops_without_times)
                        ? "none of the GPU work in this PyTorch trace has valid times; record it again"
                        : "this PyTorch trace has no GPU work; profile with ProfilerActivity.CUDA while the "
                          "program uses the GPU");
    }
    // ROCm's traces use CUDA's categories, and compute capabilities that mean something else.
    if (records_.apis.contains("hipLaunchKernel")) {
      throw Refusal("this PyTorch trace is of an AMD GPU, and gpuwait knows only NVIDIA's");
    }
    check_one_process();
    set_zero(preamble.base_time);
    if (const auto rank = narrow<std::uint32_t>(preamble.rank))
      records_.ranks[std::nullopt] = {*rank, narrow<std::uint32_t>(preamble.world_size)};
    records_.find_gpu = [devices = preamble.devices](Pid, std::int64_t number) {
      const auto found = devices.find(number);
      return found == devices.end() ? Gpu{} : Gpu{.device = found->second};
    };
  }

 private:
  // Damage is reported only at the end, once the file is known to be PyTorch's.
  std::optional<Interval> interval_of(const Event& event) {
    if (event.start.empty() || event.duration.empty()) return std::nullopt;
    const std::optional<Nanos> start = parse_microseconds(event.start);
    const std::optional<Nanos> duration = parse_microseconds(event.duration);
    if (!start || !duration || *start + *duration > time_limit) {
      if (!damage_) {
        damage_ = fmt::format("the times of an event are no numbers or out of range: ts {:.40}, dur {:.40}",
                              event.start, event.duration);
      }
      return std::nullopt;
    }
    if (*duration < Nanos{0}) return std::nullopt;
    return Interval{Time{*start}, Time{*start + *duration}};
  }

  static Place place_of(const Arguments& arguments) {
    return {.device = arguments.device.value_or(0),
            .context = cupti_id(arguments.context).value_or(0),
            .stream = cupti_id(arguments.stream)};
  }

  void describe_kernel(const Event& event, Op& op) {
    const auto [entry, is_new] = kernel_names_.try_emplace(event.name);
    if (is_new)
      entry->second = names_(demangle(std::string(event.name.empty() ? "unnamed kernel" : event.name)));
    op.name = entry->second;
    if (const Number priority = event.arguments.priority; priority > -100 && priority < 100)
      op.priority = static_cast<std::int8_t>(*priority);
    if (auto shape = make_shape(event.arguments.grid, event.arguments.block)) {
      shape->registers = narrow<int>(event.arguments.registers);
      shape->shared_memory = narrow<int>(event.arguments.shared_memory);
      op.shape = shapes_(*shape);
    }
  }

  // A batch of sends and receives is "coalesced", and does not name its peers.
  void add_message(const Arguments& arguments) {
    if (arguments.group.empty() || arguments.collective == "coalesced" || !nonzero_id(arguments.correlation))
      return;
    Message message{.group = names_(arguments.group),
                    .group_size = narrow<std::uint32_t>(arguments.group_size),
                    .bytes = bytes_of(arguments.elements, arguments.element_type)};
    if (arguments.collective == "send" || arguments.collective == "recv") {
      if (!arguments.peer) return;
      message.kind = arguments.collective == "send" ? MessageKind::send : MessageKind::receive;
      message.peer = narrow<std::uint32_t>(arguments.peer);
    } else {
      message.sequence = arguments.sequence;
    }
    records_.messages.push_back({.message = message, .correlation = nonzero_id(arguments.correlation)});
  }

  void add_op(const Event& event) {
    const std::optional<Interval> ran = interval_of(event);
    if (!ran) {
      ++records_.trace.counters[counter::ops_without_times];
      return;
    }
    const Arguments& arguments = event.arguments;
    Op op{.channel = cupti_id(arguments.channel),
          .ran = *ran,
          .correlation = nonzero_id(arguments.correlation),
          .in_graph = arguments.graph_node > 0};
    if (event.category == Category::kernel) {
      describe_kernel(event, op);
      add_message(arguments);
    } else {
      const bool is_copy = event.category == Category::copy;
      op.kind = is_copy ? OpKind::copy : OpKind::memset;
      if (is_copy) op.direction = direction_of_copy(copy_kind(event.name));
      op.name = names_(is_copy ? name_of_copy(op.direction) : memset_name);
      op.bytes = narrow<std::int64_t>(arguments.bytes);
      if (is_copy) op.pageable = is_pageable(event.name);
    }
    // A GPU row's pid and tid are its device and stream.
    Place place = place_of(arguments);
    if (!arguments.device) place.device = event.pid.value_or(0);
    if (!arguments.stream) place.stream = cupti_id(event.tid);
    op.stream = records_.place_id(place);
    records_.trace.ops.add(op);
  }

  void add_call(const Event& event) {
    const std::optional<Interval> ran = interval_of(event);
    if (!ran) return;
    // PyTorch writes INVALID for a call that is newer than its table of names.
    records_.calls.push_back({.api = records_.api(event.name == "INVALID" ? "" : event.name),
                              .pid = event.pid,
                              .thread = thread_of(event),
                              .correlation = nonzero_id(event.arguments.correlation),
                              .ran = *ran});
  }

  // Where PyTorch does not know the system's id it writes the low half of a pthread_t, which can be negative.
  static std::optional<std::uint32_t> thread_of(const Event& event) {
    return event.tid ? nonzero_id(static_cast<std::uint32_t>(*event.tid)) : std::nullopt;
  }

  // The event's own id is left out: a link needs every record of it, and PyTorch does not keep them all.
  void add_sync(const Arguments& arguments) {
    records_.syncs.push_back({.place = records_.place_id(place_of(arguments)),
                              .correlation = nonzero_id(arguments.correlation),
                              .record_correlation = nonzero_id(arguments.record_correlation),
                              .record_stream = cupti_id(arguments.record_stream)});
  }

  void add_span(const Event& event) {
    const bool is_overhead = event.category == Category::overhead;
    const std::optional<CallKind> kind = is_overhead ? kind_of_overhead(event.name) : std::nullopt;
    const std::optional<Interval> ran = interval_of(event);
    if (!ran || (is_overhead && !kind)) return;
    // Overheads have the pid -1 and no thread.
    const Pid pid = event.pid > 0 ? event.pid : std::nullopt;
    records_.spans.push_back({names_(event.name), pid, pid ? thread_of(event) : std::nullopt, *ran, kind});
  }

  // A frame that is damaged costs only a place in the report, so it is left out.
  void add_frame(const Event& event) {
    const std::optional<Nanos> start = parse_microseconds(event.start);
    const std::optional<Nanos> duration = parse_microseconds(event.duration);
    if (!start || !duration || *duration < Nanos{} || *start + *duration > time_limit) return;
    const bool is_python = event.category == Category::python;
    const auto [entry, is_new] = frame_names_.try_emplace(event.name);
    if (is_new) entry->second = names_(is_python ? frame_name(event.name) : std::string(event.name));
    std::optional kind = is_python ? FrameKind::python : FrameKind::framework_op;
    if (!is_python && is_range(event.name, event.is_old_operator)) kind.reset();
    records_.spans.push_back(
        {entry->second, event.pid, thread_of(event), {Time{*start}, Time{*start + *duration}}, {}, kind});
  }

  // CUPTI's zero for a time that it could not take lies days or decades before the recording.
  void drop_ops_at_zero() {
    if (window_start_.value_or(records_.calls.empty() ? Time{} : records_.calls.front().ran.start) <
        Time{std::chrono::hours(1)}) {
      return;
    }
    const std::int64_t dropped = drop_ops(records_, [](const Op& op) { return op.ran.start <= Time{}; });
    if (dropped > 0) records_.trace.counters[counter::ops_without_times] += dropped;
  }

  // GPU rows do not name their process, and correlations repeat across processes.
  void check_one_process() const {
    const auto& calls = records_.calls;
    if (std::ranges::any_of(calls, [&](const CallRecord& call) { return call.pid != calls.front().pid; })) {
      throw Refusal(
          "this PyTorch trace merges several processes, whose GPU work cannot be told apart; open "
          "the files that it was made from");
    }
  }

  void set_zero(Number base_time) {
    const Time first = earliest(records_);
    const Time zero = std::min(first, window_start_.value_or(first));
    count_times_from(records_, zero);
    const Time base = zero >= earliest_unix_time ? Time{} : checked_time(base_time.value_or(0));
    set_unix_zero(records_, base.time_since_epoch() + zero.time_since_epoch());
  }

  Records& records_;
  Interner<NameId, std::string> names_;
  Interner<ShapeId, Shape> shapes_;
  std::unordered_map<std::string_view, NameId> kernel_names_;  // its keys dangle once parsing is over
  std::unordered_map<std::string_view, NameId> frame_names_;   // likewise
  std::optional<Time> window_start_;
  std::optional<std::string> damage_;
};

void set_provenance(const Preamble& preamble, Provenance& provenance) {
  provenance.collector = "pytorch";
  provenance.host = preamble.host;
  for (const auto& [software, number] : preamble.versions) {
    if (!number || *number <= 0) continue;
    provenance.versions[software] = software == "cupti"
                                        ? std::to_string(*number)
                                        : fmt::format("{}.{}", *number / 1000, *number % 1000 / 10);
  }
}

}  // namespace

Records read_pytorch(std::string_view json) {
  Records records;
  Reader reader(records);
  const Preamble preamble = parse_events(json, [&](const Event& event) { reader.add(event); });
  if (!preamble.has_events)
    throw OtherJson("this is JSON, but not a PyTorch profiler trace: it has no traceEvents");
  if (!preamble.is_pytorch) throw OtherJson("this is a Chrome trace, but not one from torch.profiler");
  reader.finish(preamble);
  set_provenance(preamble, records.trace.provenance);
  return records;
}

}  // namespace gpuwait::importing
