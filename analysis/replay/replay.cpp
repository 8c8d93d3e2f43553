#include "analysis/replay/replay.hpp"

#include <algorithm>
#include <climits>
#include <queue>

#include "analysis/replay/gpu/gpu_model.hpp"
#include "analysis/replay/op_links.hpp"

namespace gpuwait {
namespace {

// A moment's time is known once that of all its sources is. Only what depends on the order of events, which
// is the GPUs' and the turns, goes through a queue by time.
class Replay {
 public:
  explicit Replay(const Setting& setting)
      : setting_(setting),
        workload_(setting.workload()),
        trace_(setting.trace()),
        times_(workload_.moments, Time::min()),
        unknown_sources_(workload_.moments),
        is_watched_(trace_.streams.size()) {
    for (const Workload::Link& link : workload_.links)
      unknown_sources_[link.to] += setting.lifts(link) ? 0 : 1;
    for (std::uint32_t i = 0; i < workload_.turns.size(); ++i) {
      const Workload::Turn& turn = workload_.turns[i];
      ++unknown_sources_[turn.to];
      on_host_.emplace_back(turn.after, Event::Kind::turn, i);
      is_watched_[index_of(turn.stream)] = true;
    }
    for (std::uint32_t i = 0; i < workload_.works.size() && !workload_.turns.empty(); ++i) {
      const Workload::Work& work = workload_.works[i];
      if (is_watched_[index_of(work.op->stream)] && work.op->launch)
        on_host_.emplace_back(work.launch, Event::Kind::launch, i);
    }
    std::ranges::sort(on_host_);
  }

  Replayed run() {
    times_[Workload::zero] = Time{};
    known_.push_back(Workload::zero);
    do {
      spread_known();
    } while (next_event());
    Replayed result;
    for (const Workload::Job& job : workload_.jobs) {
      result.is_whole =
          result.is_whole && unknown_sources_[job.end] == 0 && unknown_sources_[job.release] == 0;
      result.jobs.push_back({times_[job.release], times_[job.end]});
    }
    result.was_shared = std::ranges::any_of(gpus_, &GpuModel::was_shared);
    return result;
  }

 private:
  struct Event {
    enum class Kind : std::uint8_t { turn, launch, arrival };

    Time at;
    Kind kind = Kind::arrival;
    std::uint32_t number = 0;  // of the turn or the work
    Nanos length{};

    auto operator<=>(const Event&) const = default;
  };
  struct Placed {
    std::size_t gpu = 0;
    GpuModel::Place place;
  };

  void reach(Workload::Moment moment, Time time) {
    times_[moment] = std::max(times_[moment], time);
    if (--unknown_sources_[moment] == 0) known_.push_back(moment);
  }

  void spread_known() {
    while (!known_.empty()) {
      const Workload::Moment moment = known_.back();
      known_.pop_back();
      const Time time = times_[moment];
      for (std::uint32_t i = workload_.first_links[moment]; i < workload_.first_links[moment + 1]; ++i) {
        const Workload::Link& link = workload_.links[i];
        if (setting_.lifts(link)) continue;
        const auto work = static_cast<std::uint32_t>(Workload::work_at(link.to));
        if (link.kind == Workload::Link::Kind::run &&
            workload_.works[work].engine != Workload::Engine::none) {
          events_.push({time, Event::Kind::arrival, work, setting_.lag_of(link)});
        } else {
          reach(link.to, time + setting_.lag_of(link));
        }
      }
      if (!on_host_.empty()) tell_turns(moment, time);
    }
  }

  void tell_turns(Workload::Moment moment, Time time) {
    for (const auto& [after, kind, number] :
         std::ranges::equal_range(on_host_, moment, {}, [](const auto& each) { return std::get<0>(each); }))
      events_.push({time, kind, number});
    const auto [first, last] = waiting_turns_.equal_range(moment);
    for (auto each = first; each != last; ++each) reach(each->second->to, time + each->second->lag);
    waiting_turns_.erase(first, last);
  }

  void take_turn(const Workload::Turn& turn) {
    for (const auto& [use, work] : last_launched_) {
      if (!setting_.waits_for(turn, use.second) || !take_turns(trace_, turn.stream, use.first)) continue;
      const Workload::Moment end = Workload::ended_of(work);
      if (unknown_sources_[end] == 0) {
        times_[turn.to] = std::max(times_[turn.to], times_[end] + turn.lag);
      } else {
        ++unknown_sources_[turn.to];
        waiting_turns_.emplace(end, &turn);
      }
    }
    reach(turn.to, Time::min());
  }

  Placed place_of(const Setting::Seat& seat) {
    if (const auto found = places_.find(seat); found != places_.end()) return found->second;
    const auto [gpu, is_new_gpu] = gpu_numbers_.try_emplace(seat.gpu, gpus_.size());
    if (is_new_gpu)
      gpus_.emplace_back(setting_.model().constants, setting_.model().shares_bandwidth,
                         workload_.earlier_switch);
    GpuModel& model = gpus_[gpu->second];
    const auto [context, is_new_context] = contexts_.try_emplace({gpu->second, seat.context});
    if (is_new_context) context->second = model.add_context();
    DeviceLimits limits{.blocks_per_sm = INT_MAX};
    if (seat.sms > 0) limits = trace_.devices[seat.gpu.first].limits.value();
    limits.sms = std::max(seat.sms, 1);
    return places_[seat] = {gpu->second, model.add_pool(context->second, limits)};
  }

  // Copies in one direction are served in order.
  void copy(const Event& arrival) {
    const Workload::Work& work = workload_.works[arrival.number];
    const std::pair engine(trace_.streams[work.op->stream].device, work.engine);
    std::vector<Time>& free = engines_[{engine, setting_.gpu_of(work.owner)}];
    free.resize(workload_.copy_engines.at(engine), Time::min());
    Time& first = *std::ranges::min_element(free);
    first = std::max(first, arrival.at) + arrival.length;
    reach(Workload::ended_of(arrival.number), first);
  }

  void handle(const Event& event) {
    if (event.kind == Event::Kind::turn) {
      take_turn(workload_.turns[event.number]);
      return;
    }
    const Workload::Work& work = workload_.works[event.number];
    if (event.kind == Event::Kind::launch) {
      last_launched_[{work.op->stream, work.owner}] = event.number;
    } else if (work.engine != Workload::Engine::sms) {
      copy(event);
    } else {
      const Placed placed = place_of(setting_.seat_of(event.number));
      // A kernel can seem to start before its launch, where the host's clock and the GPU's disagree.
      gpu_times_.resize(gpus_.size(), event.at);
      gpu_times_[placed.gpu] = std::max(gpu_times_[placed.gpu], event.at);
      gpus_[placed.gpu].add(placed.place, setting_.grid_of(event.number, event.length),
                            gpu_times_[placed.gpu]);
    }
  }

  // Returns whether there was one.
  bool next_event() {
    const auto gpu = std::ranges::min_element(gpus_, {}, &GpuModel::next_event);
    const Time on_gpu = gpu == gpus_.end() ? Time::max() : gpu->next_event();
    if (!events_.empty() && events_.top().at < on_gpu) {
      const Event event = events_.top();
      events_.pop();
      handle(event);
      return true;
    }
    if (on_gpu == Time::max()) return false;
    ended_.clear();
    gpu_times_[gpu - gpus_.begin()] = on_gpu;
    gpu->advance(on_gpu, ended_);
    for (const std::uint32_t work : ended_) reach(Workload::ended_of(work), on_gpu);
    return true;
  }

  const Setting& setting_;
  const Workload& workload_;
  const Trace& trace_;
  std::vector<Time> times_;                     // by moment
  std::vector<std::uint32_t> unknown_sources_;  // by moment
  std::vector<Workload::Moment> known_;         // whose links are still to be followed
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;

  std::vector<bool> is_watched_;  // by StreamId: some turn waits for its ops
  std::vector<std::tuple<Workload::Moment, Event::Kind, std::uint32_t>> on_host_;  // sorted
  std::map<std::pair<StreamId, std::uint32_t>, std::uint32_t> last_launched_;      // by stream and owner
  std::multimap<Workload::Moment, const Workload::Turn*> waiting_turns_;

  std::vector<GpuModel> gpus_;
  std::vector<Time> gpu_times_;
  std::map<std::pair<DeviceId, std::uint32_t>, std::size_t> gpu_numbers_;
  std::map<std::pair<std::size_t, std::optional<ContextKey>>, std::size_t> contexts_;
  std::map<Setting::Seat, Placed> places_;
  std::map<std::pair<std::pair<DeviceId, Workload::Engine>, std::uint32_t>, std::vector<Time>> engines_;
  std::vector<std::uint32_t> ended_;
};

}  // namespace

Replayed replay(const Setting& setting) { return Replay(setting).run(); }

}  // namespace gpuwait
