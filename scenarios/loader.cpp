#include "scenarios/loader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "scenarios/library.hpp"
#include "scenarios/load/mix_loader.hpp"
#include "scenarios/load/question_loader.hpp"
#include "scenarios/plan/consistency.hpp"
#include "scenarios/plan/deadlock.hpp"
#include "trace/error.hpp"

namespace gpuwait {
namespace {

std::string line_of(std::string_view text, std::size_t number) {
  for (; number > 1; --number) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return std::string(text.substr(0, text.find_first_of("\r\n")));
}

// The parser's own words for these name no cause, and some of its positions are wrong.
void check_encoding(const ScenarioInput& input) {
  const std::string_view text = input.text;
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(input.path + ": this is UTF-16 or not text at all; a scenario is TOML, saved as UTF-8");
  }
  const auto refuse = [&](std::size_t at, std::string_view problem) {
    const auto line = std::ranges::count(text.substr(0, at), '\n') + 1;
    throw InputError(fmt::format("{}:{}: {}", input.path, line, problem));
  };
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == '\r' && text.substr(at, 2) != "\r\n")
      refuse(at, "a line ends in a lone carriage return; save the file with LF or CRLF line ends");
    const std::size_t length = utf8_length(text.substr(at));
    if (length == 0) refuse(at, "this line is not UTF-8; save the file as UTF-8");
    at += length;
  }
}

std::string_view remedy_for(const toml::parse_error& error, std::string_view line) {
  const auto has = [](std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  if (has(error.description(), "redefine"))
    return "Give each key once, and write [[task]] with two brackets.";
  if (has(line, "\u00a0")) return "This line has a no-break space; use an ordinary one.";
  if (std::ranges::count(line, '{') > std::ranges::count(line, '}'))
    return "A table in braces must end on the line where it starts.";
  if (has(error.description(), "inline table") && has(error.description(), "comma"))
    return "In braces, commas go between the keys and not after the last.";
  return R"(Words and values with units need straight quotes, as in block_time = "5us".)";
}

toml::table parse(const ScenarioInput& input) {
  check_encoding(input);
  try {
    return toml::parse(input.text, input.path);
  } catch (const toml::parse_error& error) {
    const toml::source_position at = error.source().begin;
    const std::string line = line_of(input.text + '\n', at.line);
    throw InputError(fmt::format("{}:{}:{}: this is not valid TOML: {}\n  {:.200}\n{}", input.path, at.line,
                                 at.column, error.description(), line, remedy_for(error, line)));
  }
}

}  // namespace

ScenarioInput find_scenario(const std::string& name_or_path) {
  std::vector<std::string> names;
  for (const BuiltIn& scenario : library_scenarios()) {
    if (scenario.name == name_or_path)
      return {.path = name_or_path + ".toml", .text = std::string(scenario.text)};
    names.emplace_back(scenario.name);
  }
  std::ifstream file(name_or_path, std::ios::binary);
  if (!file) {
    const std::string why = std::strerror(errno);
    throw InputError(fmt::format("{}: not a built-in scenario, and not a file that can be read ({}); {}",
                                 name_or_path, why,
                                 near_miss(name_or_path, names) ? suggest(name_or_path, names)
                                                                : "`gpuwait list` names the built-in ones"));
  }
  std::string text(limit::file_bytes + 1, '\0');
  text.resize(file.read(text.data(), static_cast<std::streamsize>(text.size())).gcount());
  if (file.bad())
    throw InputError(fmt::format("{}: {}; name a scenario file", name_or_path, std::strerror(errno)));
  if (text.size() > limit::file_bytes)
    throw InputError(name_or_path + ": a scenario file may have at most 1 MiB");
  return {.path = name_or_path, .text = std::move(text)};
}

Scenario load_scenario(const ScenarioInput& input) {
  const toml::table document = parse(input);
  const Section top(document, "", nullptr);
  std::vector<std::string> keys{"name", "params", "case", "process", "task", "expect", "figures", "answer"};
  keys.insert(keys.begin() + 1, top_keys.begin(), top_keys.end());
  top.allow(keys);
  const Sweep sweep(document, input.overrides);

  const std::filesystem::path path(input.path);
  Scenario scenario{
      .source = {.name = path.stem(), .text = input.text, .overrides = input.overrides, .seed = 1}};
  if (const auto name = top.find("name")) scenario.source.name = name->name("/");
  if (const auto seed = sweep.setting("seed") ? sweep.setting("seed") : top.find("seed")) {
    if (seed->text().starts_with('$')) seed->fail("cannot be swept: a run has one seed; use --set seed=2");
    scenario.source.seed = seed->integer(0, INT64_MAX);
  }
  StepSource source{.folder = path.parent_path(), .seed = scenario.source.seed};
  for (const Bindings& point : sweep.points()) {
    const Mix& mix = scenario.mixes.emplace_back(load_mix(document, sweep, point, source));
    check_consistency(mix);
    check_for_deadlock(mix);
  }
  scenario.question = load_question(document, sweep, scenario.mixes);
  return scenario;
}

}  // namespace gpuwait
