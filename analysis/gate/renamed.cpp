#include "analysis/gate/renamed.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cstring>
#include <map>

namespace gpuwait {
namespace {

using NameList = std::vector<std::string_view>;

// The numbers of OpenMP's file ids say nothing of the order in the file.
std::string without_file_ids(std::string_view name) {
  static const RE2 ids(
      "(__omp_offloading_)[0-9a-f]+_[0-9a-f]+_|(_GLOBAL__N_|_INTERNAL)_[0-9a-f_]+\\w*?_cu_[0-9a-f_]+");
  std::string text(name);
  RE2::GlobalReplace(&text, ids, "\\1\\2");
  return text;
}

void sort_by_number(NameList& names) {
  std::ranges::sort(names, [](std::string_view a, std::string_view b) {
    return strverscmp(without_file_ids(a).c_str(), without_file_ids(b).c_str()) < 0;
  });
}

}  // namespace

std::string stable_name(std::string_view name) {
  // OpenACC's main_42_gpu, OpenMP's main_l42 and F1L42_2, a place such as a.cu:42:7, a lambda's number, and
  // the counters of Triton and XLA.
  static const RE2 numbers(
      R"((_)\d+(_gpu)|(_[lL]|_line_?|F\d+L)\d+(?:_\d+)*|(\.\w+):\d+(?::\d+)?|(#)\d+|^(triton_\w*_)\d+$|(fusion)[._]\d+)");
  std::string text = without_file_ids(name);
  RE2::GlobalReplace(&text, numbers, R"(\1\2\3\4\5\6\7)");
  return text;
}

std::vector<std::pair<std::string_view, std::string_view>> pair_names(
    const std::set<std::string_view>& now, const std::set<std::string_view>& then) {
  std::map<std::string, std::pair<NameList, NameList>> families;
  std::vector<std::pair<std::string_view, std::string_view>> pairs;
  for (const auto* names : {&now, &then}) {
    for (const std::string_view name : *names) {
      if (std::string stable = stable_name(name); stable != name) {
        auto& [ours, theirs] = families[std::move(stable)];
        (names == &now ? ours : theirs).push_back(name);
      } else if (names == &now || !now.contains(name)) {
        pairs.emplace_back(name, name);
      }
    }
  }
  for (auto& [family, names] : families) {
    auto& [ours, theirs] = names;
    // By their order, since one may have moved to the line that another had.
    if (ours.size() == theirs.size()) {
      sort_by_number(ours);
      sort_by_number(theirs);
      for (std::size_t i = 0; i < ours.size(); ++i) pairs.emplace_back(ours[i], theirs[i]);
      continue;
    }
    NameList all;
    std::ranges::set_union(ours, theirs, std::back_inserter(all));
    for (const std::string_view name : all) pairs.emplace_back(name, name);
  }
  std::ranges::sort(pairs);
  return pairs;
}

}  // namespace gpuwait
