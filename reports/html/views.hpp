#pragma once

#include <string>
#include <vector>

#include "reports/document/document.hpp"
#include "reports/explain/explanation.hpp"
#include "reports/job_shares.hpp"

namespace gpuwait {

// Something on the timeline that a link or the menu leads to. The page keeps the ops around it.
struct View {
  std::string label;
  std::string address;
  Interval when;  // all of it
  Time focus;     // the part that matters most
  const TimedJob* job = nullptr;
  std::vector<const Op*> ops;  // that it names
};

// How much of a wait the findings count.
Nanos counted_time(const Wait& wait);

// One trace of a page, and the views that are worth offering. The report must outlive it.
class PageTrace {
 public:
  // `number` is its place among the page's traces.
  PageTrace(const Numbering& numbering, std::size_t number);

  [[nodiscard]] const Explanation& explanation() const { return explanation_; }
  [[nodiscard]] const Numbering& numbers() const { return explanation_.numbers(); }
  [[nodiscard]] const Report& report() const { return *numbers().report; }
  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] const std::vector<SetShares>& sets() const { return sets_; }
  // Whether its jobs are healthy, and a wait within them is still worth the answer's mention.
  [[nodiscard]] bool leads_with_finding() const { return leads_with_finding_; }

  [[nodiscard]] View view_of(const JobCase& job, const std::string& label = "") const;
  // The op that waited longest for it.
  [[nodiscard]] View view_of(const Finding& finding) const;

  // The timeline's menu, as headings with their views. It opens on the first.
  using Menu = std::vector<std::pair<std::string_view, std::vector<View>>>;
  [[nodiscard]] const Menu& menu() const { return menu_; }

 private:
  [[nodiscard]] std::string address(const std::string& fields) const;
  [[nodiscard]] View view_of(const Instance& instance) const;
  [[nodiscard]] std::vector<View> job_views() const;
  [[nodiscard]] std::vector<View> wait_views() const;
  [[nodiscard]] std::vector<View> gap_views() const;

  Explanation explanation_;
  std::size_t number_;
  std::vector<SetShares> sets_;
  bool leads_with_finding_ = false;
  Menu menu_;
};

// The page lists no more of a sweep's sets with a link of their own.
inline constexpr std::size_t most_linked_sets = 12;

}  // namespace gpuwait
