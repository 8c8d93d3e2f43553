#include <fmt/format.h>

#include <algorithm>

#include "reports/answer/answer.hpp"
#include "reports/answer/bottleneck_wording.hpp"
#include "reports/document/glossary.hpp"
#include "reports/html/sections.hpp"
#include "reports/json/json_output.hpp"
#include "text/printable.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

ShareBar path_bar(const SetShares& set) {
  ShareBar bar{"Where that time goes, along its critical path"};
  for (const ReasonTime& mean : set.mean)
    bar.parts.push_back(
        {name_of(mean.reason), meaning_of(mean.reason), static_cast<double>(mean.time.count())});
  return bar;
}

// The figures of the answer's first sentence.
ShareBar gpu_bar(const Analysis& analysis, const JobSet& set) {
  const JobTotals totals = totals_of(set, analysis);
  const GpuTime& gpu = totals.gpu;
  const bool is_shared = gpu.compute - totals.own_compute > gpu.span() / 50;
  const Nanos own = is_shared ? totals.own_compute : gpu.compute;
  ShareBar bar{"What the GPU does meanwhile"};
  const auto add = [&](std::string_view name, std::string_view meaning, Nanos time) {
    if (time > Nanos{})
      bar.parts.push_back({name, meaning, static_cast<double>((time / totals.jobs).count())});
  };
  add("computes", "kernels run, on the critical path or beside it", own);
  add("other work", "only kernels that are not the job's own run", gpu.compute - own);
  add("communicates", meaning_of(Metric::exposed_communication), gpu.exposed_communication);
  add("copies", meaning_of(Metric::exposed_copy), gpu.exposed_copy);
  add("idle", meaning_of(Metric::idle), gpu.idle);
  return bar;
}

Section bottlenecks_section(const PageTrace& page, const SetShares& set) {
  const PathProfile& profile = *set.profile;
  Section section{.heading = "Bottlenecks"};
  for (std::size_t at = 0; at < profile.bottlenecks.size(); ++at) {
    const Bottleneck& each = profile.bottlenecks[at];
    // Recording's cost is nothing to fix, and has a sentence of its own.
    if (each.reason == Reason::profiler && profile.untraced && at > 0) continue;
    Statement& statement = section.statements.emplace_back(statement_of(page.report(), profile, each));
    statement.sentence = fmt::format("{}. Gain {}", section.statements.size(), statement.sentence);
    statement.link = {"See the worst case", page.view_of(set.worst[at]).address};
  }
  section.paragraphs = {
      "A gain is predicted by a replay, in which other times change too. So it can differ from the reason's "
      "time, and gains do not add up."};
  return section;
}

Section other_sets_section(const PageTrace& page) {
  Section section{.heading = "The other jobs"};
  const std::vector<SetShares>& sets = page.sets();
  for (std::size_t at = 1; at < sets.size() && at <= most_linked_sets; ++at) {
    section.statements.push_back(
        {.sentence = brief_sentence(page.report(), *sets[at].profile),
         .link = {is_healthy(*sets[at].profile) ? "See the median one" : "See the worst case",
                  page.view_of(sets[at].shown()).address}});
  }
  if (const std::size_t all = profiles_of(page.report()).size(); all > 1 + section.statements.size()) {
    section.paragraphs = {fmt::format("These are {} of {}; bottlenecks.csv has them all.",
                                      section.statements.size(),
                                      format_count(static_cast<std::int64_t>(all) - 1))};
  }
  return section;
}

}  // namespace

// shares.js reads it.
Widget shares_widget(std::span<const ShareBar> bars) {
  const auto part_json = [](const ShareBar::Part& part) {
    return Json{{"name", part.name}, {"meaning", part.meaning}, {"time", part.nanoseconds}};
  };
  const auto bar_json = [&](const ShareBar& bar) {
    return Json{{"title", printable(bar.title)}, {"parts", array_of(bar.parts, part_json)}};
  };
  return {"shares", array_of(bars, bar_json).dump()};
}

std::vector<Section> page_answer(const PageTrace& page, bool with_path) {
  if (page.sets().empty()) return {};
  const SetShares& set = page.sets().front();
  const JobsAnswer told = answer_for(page.report(), {&set.profile, 1}, default_top, 10 * screen_lines);
  const std::array bars{path_bar(set), gpu_bar(page.explanation().analysis(), *set.profile->set)};
  Section lead{.widget = shares_widget(std::span(bars).subspan(with_path ? 0 : 1))};
  for (const std::string& sentence : told.lead.paragraphs) lead.statements.push_back({sentence});

  Section bottlenecks = told.bottlenecks;
  if (is_healthy(*set.profile)) {
    bottlenecks.statements.front().link = {"See it on the timeline", page.view_of(set.shown()).address};
  } else {
    bottlenecks = bottlenecks_section(page, set);
  }
  if (page.leads_with_finding()) {
    bottlenecks.statements.push_back(
        {.sentence = "Within it, " + page.explanation().top_finding(),
         .link = {"See the worst case",
                  page.view_of(page.explanation().diagnosis().findings.front()).address}});
  }
  for (const Section* remarks : {&told.remarks, &told.warnings})
    std::ranges::copy(remarks->paragraphs, std::back_inserter(bottlenecks.paragraphs));
  return {lead, bottlenecks, other_sets_section(page)};
}

}  // namespace gpuwait
