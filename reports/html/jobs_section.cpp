#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "reports/document/glossary.hpp"
#include "reports/document/wording.hpp"
#include "reports/html/row_names.hpp"
#include "reports/html/sections.hpp"
#include "reports/json/json_output.hpp"
#include "text/printable.hpp"
#include "text/units.hpp"

// jobs_model.js reads what this writes.
namespace gpuwait {
namespace {

class JobsWriter {
 public:
  explicit JobsWriter(const PageTrace& page)
      : page_(page), analysis_(page.explanation().analysis()), names_(analysis_) {
    for (const auto& [heading, views] : page.menu()) {
      for (const View& view : views) linked_.insert(view.job);
    }
    for (const SetShares& set : page.sets()) {
      linked_.insert(set.shown().job);
      for (const JobCase& worst : set.worst) linked_.insert(worst.job);
    }
  }

  // Of each `run` jobs in a row, it holds the first and the slowest.
  Json write(std::size_t run) {
    kept_ = 0;
    Json reasons = Json::array();
    for (std::size_t at = 0; at < reason_names.size(); ++at)
      reasons.push_back({{"name", reason_names.at(at)}, {"meaning", meaning_of(static_cast<Reason>(at))}});
    return {{"trace", page_.number()},
            {"reasons", reasons},
            {"sets", array_of(page_.sets(), [&](const SetShares& set) { return set_json(set, run); })}};
  }

  [[nodiscard]] std::int64_t kept() const { return kept_; }

 private:
  [[nodiscard]] std::vector<bool> chosen(const SetShares& set, std::size_t run) const {
    std::vector<bool> is_chosen(set.jobs.size());
    for (std::size_t at = 0, slowest = 0; at < set.jobs.size(); ++at) {
      if (at % run == 0 || set.jobs[at].job->job_time() > set.jobs[slowest].job->job_time()) slowest = at;
      if (at % run == 0 || linked_.contains(set.jobs[at].job)) is_chosen[at] = true;
      if ((at + 1) % run == 0 || at + 1 == set.jobs.size()) is_chosen[slowest] = true;
    }
    return is_chosen;
  }

  Json set_json(const SetShares& set, std::size_t run) {
    const bool has_ranks = ranks_in(*set.profile->set, analysis_) > 1;
    const std::vector<bool> is_chosen = chosen(set, run);
    std::map<ThreadKey, std::int64_t> places;  // in `threads`
    std::map<ProcessId, std::int64_t> steps;
    Json threads = Json::array();
    std::vector<std::vector<std::int64_t>> records;
    for (std::size_t at = 0; const JobShares& shares : set.jobs) {
      const TimedJob& job = *shares.job;
      const std::int64_t step = steps[job.thread.process]++;
      if (!is_chosen[at++]) continue;
      const auto [thread, is_new] = places.try_emplace(job.thread, std::ssize(places));
      if (is_new) threads.push_back(thread_json(job.thread, has_ranks));
      const Interval extent = extent_of(job);
      std::vector<std::int64_t>& record = records.emplace_back();
      record = {page_.numbers().of(job.id),
                extent.start.time_since_epoch().count(),
                extent.length().count(),
                thread->second,
                static_cast<std::int64_t>(job.is_start_up),
                static_cast<std::int64_t>(shares.main_reason()),
                step,
                own_lateness(analysis_.collectives(), job).count()};
      for (const ReasonTime& part : shares.times)
        record.insert(record.end(), {static_cast<std::int64_t>(part.reason), part.time.count()});
    }
    kept_ += std::ssize(records);
    return {{"title", printable(set.title)},
            {"mean", set.profile->job_time.count()},
            {"shown", page_.numbers().of(set.shown().job->id)},
            {"threads", threads},
            {"jobs", records}};
  }

  [[nodiscard]] Json thread_json(ThreadKey thread, bool has_ranks) const {
    const Process& process = analysis_.trace().processes[thread.process];
    return {{"group", printable(names_.of(thread.process).text)},
            {"label", printable(names_.of(thread).text)},
            {"rank", or_null(has_ranks ? analysis_.collectives().rank_of(process) : std::nullopt)}};
  }

  const PageTrace& page_;
  const Analysis& analysis_;
  RowNames names_;
  std::set<const TimedJob*> linked_;
  std::int64_t kept_ = 0;
};

}  // namespace

Section jobs_section(const PageTrace& page, std::size_t bytes, bool compared) {
  constexpr std::size_t least_bytes_of_a_job = 40;
  Section section{.heading = "Jobs"};
  if (page.sets().empty()) return section;
  std::size_t jobs = 0;
  for (const SetShares& set : page.sets()) jobs += set.jobs.size();

  JobsWriter writer(page);
  // A run of two would keep nearly all.
  const std::size_t excess = jobs * least_bytes_of_a_job / std::max<std::size_t>(bytes, 1);
  std::size_t run = excess == 0 ? 1 : 2 * (excess + 1);
  for (;; run = std::max<std::size_t>(4, run * 3 / 2)) {
    Json json = writer.write(run);
    json["compared"] = compared;
    section.widget = {"jobs", json.dump()};
    if (bytes_of(section) <= bytes || run >= jobs) break;
  }
  if (std::cmp_less(writer.kept(), jobs)) {
    section.paragraphs = {fmt::format(
        "To keep this file small, the page holds {} of {}: the first and the slowest of each {} in a row. "
        "shares.csv holds every one.",
        format_count(writer.kept()), counted(static_cast<std::int64_t>(jobs), "job"),
        format_count(static_cast<std::int64_t>(run)))};
  }
  return section;
}

}  // namespace gpuwait
