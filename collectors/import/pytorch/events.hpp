#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "collectors/import/profiler_values.hpp"

// The JSON of a PyTorch profiler trace, read in one pass.
namespace gpuwait::importing {

enum class Category : std::uint8_t {
  none,  // as for the rows that name processes
  other,
  cpu_op,
  python,
  kernel,
  copy,
  memset,
  call,
  sync,
  overhead,
  annotation,
  window,  // the profiler's own span
};

// The members of "args" that we use. One of another type is absent.
struct Arguments {
  Number device;
  Number context;
  Number stream;
  Number correlation;
  Number bytes;
  Number registers;
  Number shared_memory;
  Number graph_node;
  Number record_correlation;
  Number record_stream;
  Number priority;
  Number channel;
  Number group_size;
  Number sequence;
  Number peer;
  Number elements;
  std::array<Number, 3> grid;
  std::array<Number, 3> block;
  std::string_view name;
  std::string_view collective;
  std::string_view group;
  std::string_view element_type;
};

// Its texts last until parse_events returns.
struct Event {
  Category category = Category::none;
  bool is_old_operator = false;  // a cpu_op of a file that has no category for ranges
  std::string_view phase;
  std::string_view name;
  std::string_view start;  // microseconds, as written
  std::string_view duration;
  Number pid;
  Number tid;
  Arguments arguments;
};

// What the file says outside its events.
struct Preamble {
  bool has_events = false;
  bool is_pytorch = false;  // it has keys or categories that only PyTorch writes
  Number base_time;
  Number rank;
  Number world_size;
  std::optional<std::string> host;
  std::map<std::string, Number> versions;
  std::map<std::int64_t, Device> devices;
};

// Calls `visit` for each event but those of the category `other`. Content::padding readable
// bytes must follow the text. Throws Defect if it is not JSON.
Preamble parse_events(std::string_view text, const std::function<void(const Event&)>& visit);

}  // namespace gpuwait::importing
