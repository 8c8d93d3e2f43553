#include "cli/completion.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <ostream>
#include <utility>

#include "scenarios/loader.hpp"

namespace gpuwait {
namespace {

struct Offer {
  std::string_view kind = "words";
  std::vector<std::string> words;
};

Offer values_of(const CLI::Option& option) {
  // An option with a set of choices has a type such as "TEXT:{table,json,csv}".
  const std::string type = option.get_type_name();
  if (const std::size_t open = type.find('{'); open != std::string::npos)
    return {.words = CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',')};
  const std::string name = option.get_name();
  Offer offer{.kind = name == "NAME" || !type.starts_with("TEXT") ? "words" : "files"};
  if (name == "NAME" || name.starts_with("SCENARIO")) {
    for (const BuiltIn& scenario : library_scenarios()) offer.words.emplace_back(scenario.name);
  }
  return offer;
}

Offer options_of(const CLI::App& command) {
  Offer offer;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) offer.words.push_back("--" + name);
    for (const std::string& name : option->get_snames()) offer.words.push_back('-' + name);
  }
  return offer;
}

Offer within(const CLI::App& command, const std::vector<std::string>& words, const std::string& typed) {
  const CLI::Option* awaiting = nullptr;
  std::size_t given = 0;
  for (const std::string& word : words) {
    if (word == "=") continue;  // bash makes three words of --format=json
    if (word == "--" && command.get_allow_extras()) return {.kind = "command"};
    const bool is_value = std::exchange(awaiting, nullptr) != nullptr;
    if (is_value) continue;
    if (word == "-" || !word.starts_with('-')) {
      ++given;
    } else if (const CLI::Option* option = command.get_option_no_throw(word)) {
      if (option->get_items_expected_max() > 0) awaiting = option;
    }
  }
  if (awaiting != nullptr) return values_of(*awaiting);
  if (typed.starts_with('-')) return options_of(command);
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional() && (option->get_items_expected_max() > 1 || given-- == 0))
      return values_of(*option);
  }
  return options_of(command);
}

Offer offer_after(const CLI::App& app, const std::vector<std::string>& words, const std::string& typed) {
  if (words.empty() && typed.starts_with('-')) return options_of(app);
  Offer offer;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (words.empty()) {
      offer.words.push_back(command->get_name());
    } else if (command->get_name() == words.front()) {
      return within(*command, {words.begin() + 1, words.end()}, typed);
    }
  }
  return offer;
}

}  // namespace

void print_completions(std::ostream& out, const CLI::App& app, std::vector<std::string> words) {
  std::string typed;
  if (!words.empty()) {
    typed = words.back();
    words.pop_back();
  }
  const Offer offer = offer_after(app, words, typed);
  out << offer.kind << '\n';
  for (const std::string& word : offer.words) {
    if (word.starts_with(typed)) out << word << '\n';
  }
}

}  // namespace gpuwait
