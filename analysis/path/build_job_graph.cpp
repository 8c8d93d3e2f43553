#include <algorithm>
#include <map>
#include <set>

#include "analysis/path/host_lane.hpp"
#include "analysis/process_index.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

// Merges a job's launches with its threads' blocking calls, and gives each to its lane.
class JobGraphBuilder {
 public:
  JobGraphBuilder(const Analysis& analysis, const JobSet& set)
      : analysis_(analysis), trace_(analysis.trace()), set_(set), job_ops_(analysis, graph_) {}

  const JobGraph& build(const TimedJob& job) {
    job_ = &job;
    ops_.assign(job.ops.begin(), job.ops.end());
    sort_by_launch(ops_);
    // A task that is behind its schedule is still launching earlier jobs at this one's release.
    Carried& carried = carried_[job.thread];
    const Time first = ops_.empty() ? job.close : outstanding_from(*ops_.front());
    const Time start = std::min(std::max(job.release, carried.last_launch), first);
    graph_.reset(job.follows.value_or(job.release), start);
    job_ops_.start_job(job);
    lanes_.clear();
    if (job.follows) note_sync_between(carried);
    carried.close = job.close;
    latest_ = &lane_of(job.thread, job.follows ? carried.stall : std::nullopt);

    const std::vector<const Call*> calls = blocking_calls(start);
    auto call = calls.begin();
    const Service* service = job.service;
    for (auto op = ops_.begin(); op != ops_.end();) {
      const Op& leader = **op;
      const auto next = std::find_if(op + 1, ops_.end(), [&](const Op* each) {
        return !leader.launch || each->launch != leader.launch || each->thread != leader.thread;
      });
      for (; call != calls.end() && (*call)->ran.start < outstanding_from(leader); ++call)
        add_call(**call, false);
      if (leader.launch) {
        HostLane& lane = resume(thread_of(trace_, leader), leader.launch->start);
        if (service != nullptr && leader.launch->start == service->turn.start)
          lane.hand_over(*std::exchange(service, nullptr));
        lane.set_last_copy_needed(next == ops_.end() && !can_run_on());
        lane.add_launch({op, next});
        carried.last_launch = leader.launch->end;
        op = next;
      } else {
        latest_->add_unlaunched(**op++);
      }
    }
    for (; call != calls.end(); ++call) add_call(**call, !can_run_on());
    finish();
    carried.stall = lane_of(job.thread).stall();
    return graph_;
  }

 private:
  // What a thread's previous job leaves to the next.
  struct Carried {
    Time last_launch = Time::min();
    Time close = Time::max();
    std::optional<HostLane::Stall> stall;
  };

  // A value that is read just after a job's range closes keeps the next job from being launched meanwhile.
  void note_sync_between(Carried& carried) {
    const Time end = job_->follows.value();
    if (set_.trial || carried.close >= end || job_->release < end) return;
    for (const Call* call : analysis_.processes().calls_of(job_->thread.process, job_->thread.number,
                                                           {carried.close, job_->release})) {
      if (!is_sync(call->kind)) continue;
      carried.stall = {{.reason = Reason::sync, .call = node_of(trace_, *call)}, end - carried.close};
      graph_.set_waited_before(end - carried.close);
    }
  }

  // The threads of a job take turns, unless the job is just all that a process did.
  HostLane& lane_of(ThreadKey thread, const std::optional<HostLane::Stall>& stall = {}) {
    const ThreadKey key = set_.source == JobSet::Source::whole_trace
                              ? analysis_.thread_groups().group_of(thread)
                              : job_->thread;
    return lanes_.try_emplace(key, analysis_, *job_, graph_, job_ops_, stall).first->second;
  }

  // A thread that has long been silent while another was busy most likely waited for that one.
  HostLane& resume(ThreadKey thread, Time at) {
    HostLane& lane = lane_of(thread);
    if (&lane != latest_ && at - lane.now() >= long_host_work && lane.now() < latest_->now() &&
        latest_->now() <= at)
      lane = *latest_;
    latest_ = &lane;
    return lane;
  }

  void add_call(const Call& call, bool is_needed) {
    resume({call.process, call.thread}, call.ran.start).add_call(call, is_needed);
  }

  // Whether the job could leave out a wait at its end, and go on to the next. A sync at the end of the user's
  // own range is how the job is meant to end, unless it fetches a value.
  [[nodiscard]] bool can_run_on() const {
    const bool is_loop =
        set_.source == JobSet::Source::profiler_steps || set_.source == JobSet::Source::period;
    const bool fetches = !ops_.empty() && ops_.back()->direction == CopyDirection::to_host;
    return job_->is_followed && (is_loop || fetches);
  }

  // A poll that saw no work end, and a short call, are a part of the program's own work.
  [[nodiscard]] bool can_hold_job(const Call& call) const {
    if (call.kind != CallKind::poll) {
      return is_sync(call.kind) || is_memory_call(call.kind) ||
             (is_driver_work(call.kind) && call.ran.length() > ordinary_start);
    }
    const Edge* last = analysis_.graph().last_edge(node_of(trace_, call), EdgeKind::call_return);
    return last != nullptr && op_at(trace_, last->from)->ran.end > call.ran.start;
  }

  [[nodiscard]] std::vector<const Call*> blocking_calls(Time start) const {
    std::set<ThreadKey> threads{job_->thread};
    Time end = set_.trial ? start : job_->close;
    for (const Op* op : ops_) {
      threads.insert(thread_of(trace_, *op));
      end = std::max(end, outstanding_from(*op));
    }
    std::vector<const Call*> calls;
    for (const ThreadKey& thread : threads) {
      // A worker's other calls are for other jobs.
      const Interval when =
          job_->service != nullptr && thread != job_->thread ? job_->service->turn : Interval{start, end};
      for (const Call* call : analysis_.processes().calls_of(thread.process, thread.number, when)) {
        if (can_hold_job(*call)) calls.push_back(call);
      }
    }
    if (threads.size() > 1) sort_by_start(calls);
    return calls;
  }

  void finish() {
    // A task's thread does nothing for a job after its last launch but wait.
    const JobGraph::MomentId close = lane_of(job_->thread).close(set_.trial.has_value());
    graph_.set_close(close);
    const Op* last = job_ops_.last();
    const bool ends_on_gpu = last != nullptr && last->ran.end >= job_->close;
    graph_.add(job_->time.end, {ends_on_gpu ? *job_ops_.end_of(*last) : close}, {});
    graph_.add_bound({close});
    for (const Op* op : ops_) graph_.add_bound({*job_ops_.end_of(*op)});
  }

  const Analysis& analysis_;
  const Trace& trace_;
  const JobSet& set_;
  JobGraph graph_;
  JobOps job_ops_;
  std::map<ThreadKey, Carried> carried_;
  const TimedJob* job_ = nullptr;
  std::vector<const Op*> ops_;  // in the order of their launch
  std::map<ThreadKey, HostLane> lanes_;
  HostLane* latest_ = nullptr;
};

}  // namespace

void for_each_job_graph(const Analysis& analysis, const JobSet& set,
                        const std::function<void(const TimedJob&, const JobGraph&)>& visit) {
  JobGraphBuilder builder(analysis, set);
  for (const TimedJob& job : set.jobs) {
    if (job.whole) visit(job, builder.build(job));
  }
}

}  // namespace gpuwait
