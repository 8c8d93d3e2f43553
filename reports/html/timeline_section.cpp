#include <fmt/format.h>

#include <algorithm>

#include "reports/document/wording.hpp"
#include "reports/html/sections.hpp"
#include "reports/html/timeline_content.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// With its waits, its part of a path and the gap before it. It is only the first guess.
constexpr std::size_t bytes_of_an_op = 150;

std::vector<std::string> left_out_sentences(const TimelinePart& part, std::int64_t ops) {
  std::vector<std::string> sentences;
  if (const std::int64_t kept = std::ssize(part.ops); kept < ops) {
    sentences.push_back(fmt::format(
        "To keep this file small, the timeline holds {} of {}: those around the menu's views, and their "
        "blockers. The other {} are left out, where it is hatched; there it has only how busy the GPU was, "
        "and "
        "the longest bars. The answer, the findings and the tables count them all, and export --perfetto or "
        "--csv holds every one.",
        format_count(kept), counted(ops, "op"), format_count(ops - kept)));
  }
  if (part.longest_dropped > Nanos{}) {
    sentences.push_back(fmt::format("Some bars of threads, paths or gaps are left out, none longer than {}.",
                                    format_time(part.longest_dropped)));
  }
  return sentences;
}

}  // namespace

std::size_t bytes_of(const Section& section) {
  if (!section.widget) return 0;
  const std::string& json = section.widget->json;
  return json.size() + (5 * static_cast<std::size_t>(std::ranges::count(json, '<')));
}

Section timeline_section(const PageTrace& page, std::size_t bytes) {
  const std::int64_t ops = std::ssize(page.explanation().index().by_start());
  Section section{.heading = "Timeline"};
  if (ops == 0) return section;
  std::size_t most_ops = std::max<std::size_t>(bytes / bytes_of_an_op, 1);
  const TimelineContent content(page, most_ops);
  while (true) {
    const TimelinePart part = content.part(most_ops);
    section.widget = {"timeline", timeline_json(page, content, part)};
    section.paragraphs = left_out_sentences(part, ops);
    if (bytes_of(section) <= bytes || most_ops == 1) return section;
    most_ops = std::max<std::size_t>(most_ops * bytes / bytes_of(section) * 9 / 10, 1);
  }
}

}  // namespace gpuwait
