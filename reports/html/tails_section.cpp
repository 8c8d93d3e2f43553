#include <fmt/core.h>

#include <algorithm>

#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/html/sections.hpp"
#include "reports/json/json_output.hpp"
#include "reports/tails.hpp"
#include "text/printable.hpp"

namespace gpuwait {

// tails.js reads its widget.
Section tails_section(const Report& report) {
  constexpr std::size_t most_charts = 6;
  constexpr std::size_t most_curves = 18;
  constexpr std::int64_t steps = 60;
  std::vector<TailChart> charts = tail_charts(report);
  Section section{.heading = "Latency tails"};
  if (charts.empty()) return section;

  std::int64_t left_out = 0;
  for (const TailChart& chart : charts) left_out += std::ssize(chart.curves);
  charts.resize(std::min(charts.size(), most_charts));
  Json json = Json::array();
  for (TailChart& chart : charts) {
    chart.curves.resize(std::min(chart.curves.size(), most_curves));
    left_out -= std::ssize(chart.curves);
    const Json curves = array_of(chart.curves, [](const TailCurve& curve) {
      return Json{{"label", printable(curve.label)},
                  {"start_latency", tail_points(curve.start_latency, steps)},
                  {"response", tail_points(curve.response, steps)}};
    });
    json.push_back(
        {{"title", printable(short_name(chart.title))}, {"sample", chart.sample}, {"curves", curves}});
  }
  section.widget = {"tails", json.dump()};
  if (left_out > 0) {
    section.paragraphs.push_back(
        fmt::format("Left out: {}. The CSV files hold every sample.", counted(left_out, "more curve")));
  }
  return section;
}

}  // namespace gpuwait
