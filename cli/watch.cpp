#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"
#include "watch/watcher.hpp"

namespace gpuwait {
namespace {

Nanos positive_time(const std::string& flag, const std::string& text) {
  const Nanos time = time_option(flag, text);
  if (time == Nanos{}) throw InputError(flag + ' ' + text + ": it must be above zero");
  return time;
}

}  // namespace

void watch_command(const WatchArguments& arguments) {
  if (arguments.save) {
    for (const std::string& path : ask_for_saves(arguments.folder)) std::cout << printable(path) << '\n';
    return;
  }
  if (std::ranges::count(arguments.ranges, "") > 0)
    throw InputError("--range is empty; give the name of the ranges that are the jobs");
  watch_program(
      {.command = arguments.command,
       .folder = arguments.folder,
       .ranges = {arguments.ranges.begin(), arguments.ranges.end()},
       .over = arguments.over ? std::optional(positive_time("--over", *arguments.over)) : std::nullopt,
       .keep = positive_time("--keep", arguments.keep),
       .hang_after = positive_time("--hang", arguments.hang),
       .limits = {time_option("--every", arguments.every), size_option("--max-size", arguments.max_size)},
       .metrics = arguments.metrics,
       .with_stacks = !arguments.no_stacks,
       .whole_graphs = !arguments.graph_nodes,
       .version = GPUWAIT_VERSION,
       .say = [](const std::string& line) { std::cerr << printable("gpuwait: " + line) + '\n'; }});
}

}  // namespace gpuwait
