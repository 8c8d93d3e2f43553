#include "collectors/import/pytorch/events.hpp"

#include <simdjson.h>

#include <charconv>
#include <new>

#include "collectors/import/device_limits.hpp"
#include "collectors/import/input_file.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::importing {
namespace {

namespace json = simdjson::ondemand;
using json::json_type;

static_assert(Content::padding >= simdjson::SIMDJSON_PADDING);

// Files from before 2022 have the capitalized names.
Category category_of(std::string_view name) {
  using enum Category;
  if (name == "cpu_op" || name == "Operator") return cpu_op;
  if (name == "python_function") return python;
  if (name == "cuda_runtime" || name == "cuda_driver" || name == "Runtime") return call;
  if (name == "kernel" || name == "Kernel") return kernel;
  if (name == "gpu_memcpy" || name == "Memcpy") return copy;
  if (name == "gpu_memset" || name == "Memset") return memset;
  if (name == "cuda_sync" || name == "cuda_event") return sync;
  if (name == "overhead") return overhead;
  if (name == "user_annotation") return annotation;
  return name == "Trace" ? window : other;
}

bool is(json::value& value, json_type type) { return value.type().value() == type; }

std::string_view text_of(json::value& value) {
  return is(value, json_type::string) ? value.get_string().value() : "";
}

// A number as it is written, in quotes or not.
std::string_view digits_of(json::value& value) {
  if (!is(value, json_type::number)) return text_of(value);
  std::string_view token = value.raw_json_token();
  while (!token.empty() && token.back() <= ' ') token.remove_suffix(1);
  return token;
}

// Old files have ids as strings, such as "5555" and "stream 7".
Number number_of(json::value& value) {
  std::string_view digits = digits_of(value);
  if (digits.starts_with("stream ")) digits.remove_prefix(7);
  if (digits.ends_with(".0")) digits.remove_suffix(2);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc{} && end == digits.data() + digits.size() ? Number(number) : std::nullopt;
}

std::array<Number, 3> sizes_of(json::value& value) {
  std::array<Number, 3> sizes;
  if (!is(value, json_type::array)) return sizes;
  std::size_t axis = 0;
  for (json::value size : value.get_array()) {
    if (axis < sizes.size()) sizes[axis++] = number_of(size);
  }
  return sizes;
}

// Stops when `visit(key, value)` returns false. simdjson then skips the rest without parsing it.
template <class Visit>
void each_member(json::object object, const Visit& visit) {
  for (json::field field : object) {
    const std::string_view key = field.unescaped_key();
    if (!visit(key, field.value())) return;
  }
}

template <class Holder, std::size_t Count>
using Members = std::array<std::pair<std::string_view, Number Holder::*>, Count>;

template <class Holder, std::size_t Count>
void read_number(const Members<Holder, Count>& members, std::string_view key, json::value& value,
                 Holder& holder) {
  for (const auto& [name, member] : members) {
    if (name == key) holder.*member = number_of(value);
  }
}

void read_arguments(json::value& object, Arguments& arguments) {
  static constexpr Members<Arguments, 19> numbers{{
      {"device", &Arguments::device},
      {"context", &Arguments::context},
      {"inDevice", &Arguments::device},  // of a copy between devices
      {"inContext", &Arguments::context},
      {"priority", &Arguments::priority},
      {"channel", &Arguments::channel},
      {"stream", &Arguments::stream},
      {"correlation", &Arguments::correlation},
      {"bytes", &Arguments::bytes},
      {"registers per thread", &Arguments::registers},
      {"shared memory", &Arguments::shared_memory},
      {"graph node id", &Arguments::graph_node},
      {"wait_on_cuda_event_record_corr_id", &Arguments::record_correlation},
      {"wait_on_stream", &Arguments::record_stream},
      {"Group size", &Arguments::group_size},
      {"Seq", &Arguments::sequence},
      {"Src Rank", &Arguments::peer},
      {"Dst Rank", &Arguments::peer},
      {"In msg nelems", &Arguments::elements},
  }};
  if (!is(object, json_type::object)) return;
  each_member(object.get_object(), [&](std::string_view key, json::value& value) {
    if (key == "grid") arguments.grid = sizes_of(value);
    if (key == "block") arguments.block = sizes_of(value);
    if (key == "name") arguments.name = text_of(value);
    if (key == "Collective name") arguments.collective = text_of(value);
    if (key == "Process Group Name") arguments.group = digits_of(value);
    if (key == "dtype") arguments.element_type = text_of(value);
    read_number(numbers, key, value, arguments);
    return true;
  });
}

bool is_wanted(const Event& event) { return event.category != Category::other; }

void read_event(json::object object, Event& event) {
  each_member(object, [&](std::string_view key, json::value& value) {
    if (key == "ph") event.phase = text_of(value);
    if (key == "cat") {
      const std::string_view category = text_of(value);
      event.category = category_of(category);
      event.is_old_operator = category == "Operator";
    }
    if (key == "name") event.name = text_of(value);
    if (key == "pid") event.pid = number_of(value);
    if (key == "tid") event.tid = number_of(value);
    if (key == "ts") event.start = digits_of(value);
    if (key == "dur") event.duration = digits_of(value);
    // Most events are frames, of which the arguments are the larger part and are not needed.
    if (key == "args" && event.category != Category::cpu_op && event.category != Category::python)
      read_arguments(value, event.arguments);
    // Flow arrows are half of a file's events, and their category comes late.
    if (event.phase == "s" || event.phase == "f") event.category = Category::other;
    return is_wanted(event);
  });
}

void read_events(json::array events, Preamble& preamble, const std::function<void(const Event&)>& visit) {
  for (json::value element : events) {
    if (!is(element, json_type::object)) continue;
    Event event;
    read_event(element.get_object(), event);
    preamble.has_events = preamble.has_events || !event.phase.empty();
    const bool is_cuda = event.category != Category::none && is_wanted(event) && event.arguments.correlation;
    if (is_cuda || event.category == Category::cpu_op || event.name.starts_with("PyTorch Profiler")) {
      preamble.is_pytorch = true;
    }
    if (is_wanted(event)) visit(event);
  }
}

void read_devices(json::array devices, Preamble& preamble) {
  static constexpr Members<StatedLimits, 11> numbers{{
      {"computeMajor", &StatedLimits::compute_major},
      {"computeMinor", &StatedLimits::compute_minor},
      {"numSms", &StatedLimits::sms},
      {"maxThreadsPerMultiprocessor", &StatedLimits::threads_per_sm},
      {"maxThreadsPerBlock", &StatedLimits::threads_per_block},
      {"regsPerMultiprocessor", &StatedLimits::registers_per_sm},
      {"regsPerBlock", &StatedLimits::registers_per_block},
      {"sharedMemPerMultiprocessor", &StatedLimits::shared_per_sm},
      {"sharedMemPerBlock", &StatedLimits::shared_per_block},
      {"sharedMemPerBlockOptin", &StatedLimits::shared_per_block_opt_in},
      {"totalGlobalMem", &StatedLimits::memory},
  }};
  for (json::value element : devices) {
    if (!is(element, json_type::object)) continue;
    Number id;
    std::string name;
    StatedLimits stated;
    each_member(element.get_object(), [&](std::string_view key, json::value& value) {
      if (key == "id") id = number_of(value);
      if (key == "name") name = text_of(value);
      read_number(numbers, key, value, stated);
      return true;
    });
    if (id) preamble.devices[*id] = {.name = name, .limits = complete_limits(stated)};
  }
}

void read_rank(json::value& object, Preamble& preamble) {
  static constexpr Members<Preamble, 2> numbers{
      {{"rank", &Preamble::rank}, {"world_size", &Preamble::world_size}}};
  if (!is(object, json_type::object)) return;
  each_member(object.get_object(), [&](std::string_view key, json::value& value) {
    read_number(numbers, key, value, preamble);
    return true;
  });
}

void read_root(json::object root, Preamble& preamble, const std::function<void(const Event&)>& visit) {
  each_member(root, [&](std::string_view key, json::value& value) {
    if (key == "traceEvents" && is(value, json_type::array)) {
      preamble.has_events = true;
      read_events(value.get_array(), preamble, visit);
    } else if (key == "deviceProperties" && is(value, json_type::array)) {
      preamble.is_pytorch = true;
      read_devices(value.get_array(), preamble);
    } else if (key == "schemaVersion") {
      preamble.is_pytorch = true;
    } else if (key == "distributedInfo") {
      read_rank(value, preamble);
    } else if (key == "baseTimeNanoseconds") {
      preamble.base_time = number_of(value);
    } else if (key == "host_name") {
      if (const std::string_view host = text_of(value); !host.empty()) preamble.host = host;
    } else if (key == "cuda_driver_version" || key == "cuda_runtime_version" || key == "cupti_version") {
      preamble.versions[std::string(key.substr(0, key.rfind('_')))] = number_of(value);
    }
    return true;
  });
}

std::string_view describe(simdjson::error_code code) {
  switch (code) {
    case simdjson::UTF8_ERROR:
      return "it is not valid UTF-8";
    case simdjson::UNESCAPED_CHARS:
      return "a string in its JSON has a line break or a control character";
    case simdjson::UNCLOSED_STRING:
      return "its JSON is truncated, or has a stray quote";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return "its JSON is truncated, or other text follows it";
    default:
      return "its JSON is truncated or malformed";
  }
}

}  // namespace

Preamble parse_events(std::string_view text, const std::function<void(const Event&)>& visit) {
  Preamble preamble;
  json::parser parser;
  try {
    json::document document = parser.iterate(text.data(), text.size(), text.size() + Content::padding);
    if (document.type().value() == json_type::array) {
      read_events(document.get_array(), preamble, visit);
    } else {
      read_root(document.get_object(), preamble, visit);
    }
    // Two traces in one file would otherwise pass for the first.
    if (document.current_location().error() == simdjson::SUCCESS) throw Defect("other text follows its JSON");
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
    throw Defect(std::string(describe(error.error())));
  }
  return preamble;
}

}  // namespace gpuwait::importing
