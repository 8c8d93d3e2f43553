#include "reports/html/views.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/answer/answer.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/explanation_text.hpp"
#include "reports/explain/remedies.hpp"
#include "reports/idle_gaps.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t most_sets = 200;
constexpr std::size_t most_gap_views = 3;

// Whether findings add the two up.
bool are_pooled(const Trace& trace, const Wait& one, const Wait& other) {
  if (one.cause != other.cause) return false;
  if (one.blocker == nullptr || other.blocker == nullptr) return one.blocker == other.blocker;
  return label_of(trace, *one.blocker) == label_of(trace, *other.blocker);
}

// The op's waits that findings would add to `like`: their sum, and the longest.
std::pair<Nanos, Wait> pool_of(const Explanation& explanation, const Op& op, const Wait& like) {
  std::pair<Nanos, Wait> pool;
  for (const Wait& wait : explanation.waits().of(op)) {
    if (!are_pooled(explanation.trace(), wait, like) ||
        is_host_gap(explanation.trace(), explanation.waits(), op, wait))
      continue;
    if (counted_time(wait) >= counted_time(pool.second)) pool.second = wait;
    pool.first += counted_time(wait);
  }
  return pool;
}

}  // namespace

Nanos counted_time(const Wait& wait) {
  return wait.cause == Cause::stream_order ? wait.when.length() : wait.at_head;
}

PageTrace::PageTrace(const Numbering& numbering, std::size_t number)
    : explanation_(numbering, {}), number_(number), sets_(shares_of(*numbering.report, most_sets)) {
  menu_ = {{"Jobs", job_views()}, {"Waits of single ops", wait_views()}, {"Idle gaps", gap_views()}};
  leads_with_finding_ = !sets_.empty() && tells_top_finding(explanation_, *sets_.front().profile);
  if (leads_with_finding_) std::swap(menu_[0], menu_[1]);
  std::erase_if(menu_, [](const auto& group) { return group.second.empty(); });
}

std::string PageTrace::address(const std::string& fields) const {
  return number_ == 0 ? fields : fmt::format("trace={}&{}", number_, fields);
}

View PageTrace::view_of(const JobCase& job, const std::string& label) const {
  const std::int64_t id = numbers().of(job.job->id);
  View view{.label = fmt::format("{} (job {})", label, id),
            .address = address(fmt::format("job={}", id)),
            .when = extent_of(*job.job),
            .focus = job.segment.value_or(job.job->time).start,
            .job = job.job};
  if (job.segment) view.address += fmt::format("&path={}", view.focus.time_since_epoch().count());
  return view;
}

View PageTrace::view_of(const Instance& instance) const {
  const Trace& trace = explanation_.trace();
  const std::int64_t id = numbers().of(trace.ops.id_of(*instance.op));
  View view{.label = fmt::format("{} {}: {} (op {}){}",
                                 format_time(pool_of(explanation_, *instance.op, instance.wait).first),
                                 name_of(instance.wait.cause), readable_label(trace, *instance.op), id,
                                 PointLabels(trace).at(explanation_.index().trial_of(*instance.op))),
            .address = address(
                fmt::format("op={}&wait={}", id, instance.wait.when.start.time_since_epoch().count())),
            .when = instance.wait.when,
            .focus = instance.op->ran.start};
  for (const Instance& link : chain_of(explanation_.waits(), instance)) {
    view.ops.push_back(link.op);
    if (link.wait.blocker != nullptr) view.ops.push_back(link.wait.blocker);
  }
  return view;
}

// A finding's sentence gives the longest that one op waited in all, and that op need not have its longest
// single wait.
View PageTrace::view_of(const Finding& finding) const {
  const Instance& worst = finding.worst;
  if (pool_of(explanation_, *worst.op, worst.wait).first == finding.longest) return view_of(worst);
  for (const Op* op : explanation_.index().by_start()) {
    if (explanation_.index().trial_of(*op) != finding.trial || !is_ranked(explanation_.index(), *op))
      continue;
    const auto [time, wait] = pool_of(explanation_, *op, worst.wait);
    if (time == finding.longest) return view_of(Instance{op, wait});
  }
  return view_of(worst);
}

std::vector<View> PageTrace::job_views() const {
  std::vector<View> views;
  if (sets_.empty()) return views;
  const SetShares& first = sets_.front();
  for (std::size_t at = 0; at < first.worst.size() && !is_healthy(*first.profile); ++at)
    views.push_back(
        view_of(first.worst[at], "The worst " + std::string(name_of(first.profile->bottlenecks[at].reason))));
  if (first.profile->jobs == 1) {
    views.push_back(view_of({first.median}, first.title));
  } else {
    views.push_back(view_of({first.median}, "The median " + first.title));
    if (first.slowest != first.median)
      views.push_back(view_of({first.slowest}, "The slowest " + first.title));
  }
  // Two places of one reason can be worst in the same job.
  for (auto view = views.begin(); view != views.end(); ++view) {
    if (std::ranges::count(views.begin(), view, view->label, &View::label) > 0)
      view->label +=
          fmt::format(", at {:.6f} s", std::chrono::duration<double>(view->focus.time_since_epoch()).count());
  }
  for (std::size_t at = 1; at < sets_.size() && at <= most_linked_sets; ++at)
    views.push_back(view_of(sets_[at].shown(), sets_[at].title));
  return views;
}

std::vector<View> PageTrace::wait_views() const {
  const Diagnosis& diagnosis = explanation_.diagnosis();
  std::vector<View> views;
  const auto add = [&](View view) {
    if (std::ranges::count(views, view.label, &View::label) == 0) views.push_back(std::move(view));
  };
  for (const Finding& finding : diagnosis.findings) add(view_of(finding));
  for (const Instance& worst : diagnosis.worst) add(view_of(worst));
  if (views.empty() && diagnosis.longest_in_queue) add(view_of(*diagnosis.longest_in_queue));
  return views;
}

// The longest after start-up.
std::vector<View> PageTrace::gap_views() const {
  Time since = Time::max();
  for (const SetShares& set : sets_) {
    for (const JobShares& each : set.jobs) {
      if (each.job->counts()) since = std::min(since, extent_of(*each.job).start);
    }
  }
  std::vector<IdleGap> gaps = idle_gaps(explanation_.analysis());
  std::erase_if(gaps, [&](const IdleGap& gap) {
    return gap.next == nullptr || !is_ranked(explanation_.index(), *gap.next) ||
           (!sets_.empty() && gap.when.start < since);
  });
  std::vector<View> views;
  while (views.size() < most_gap_views && !gaps.empty()) {
    const auto gap =
        std::ranges::max_element(gaps, {}, [](const IdleGap& each) { return each.when.length(); });
    const std::int64_t id = numbers().of(explanation_.trace().ops.id_of(*gap->next));
    views.push_back({.label = fmt::format("{} idle before {} (op {})", format_time(gap->when.length()),
                                          readable_label(explanation_.trace(), *gap->next), id),
                     .address = address(fmt::format(
                         "gap={}&gpu={}", gap->when.start.time_since_epoch().count(), index_of(gap->device))),
                     .when = gap->when,
                     .focus = gap->when.end,
                     .ops = {gap->next}});
    gaps.erase(gap);
  }
  return views;
}

}  // namespace gpuwait
