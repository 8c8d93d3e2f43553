#include "watch/usual_paths.hpp"

#include <boost/container_hash/hash.hpp>

namespace gpuwait {
namespace {

// Finding a path takes an analysis of all waits, which is otherwise spared while no job is slow.
constexpr Nanos between_renewals = std::chrono::seconds(10);

// Each trace numbers its names anew, so this goes by the names themselves.
std::size_t hash_of(const Trace& trace, const Place& place) {
  std::size_t hash = index_of(place.sleep);
  for (const Maybe<NameId> name : {place.what, place.site})
    boost::hash_combine(hash, name ? trace.names[*name] : std::string());
  for (const Maybe<CodeId> code : {place.line, place.callee}) {
    if (!code) continue;
    boost::hash_combine(hash, trace.names[trace.code[*code].file]);
    boost::hash_combine(hash, trace.names[trace.code[*code].function]);
    boost::hash_combine(hash, trace.code[*code].line);
  }
  return hash;
}

}  // namespace

bool UsualPaths::is_stale(Pid pid, Time now) const {
  const auto found = remembered_.find(pid);
  return found == remembered_.end() || now > found->second.when + between_renewals;
}

void UsualPaths::remember(Pid pid, const Trace& trace, const Usual& usual, Time now) {
  Remembered& kept = remembered_[pid] = {now, usual.job_time};
  for (const auto& [key, time] : usual.times) kept.times[{key.first, hash_of(trace, key.second)}] += time;
}

UsualPaths::Usual UsualPaths::recall(Pid pid, const Trace& trace, const PathTimes& like) const {
  const auto found = remembered_.find(pid);
  if (found == remembered_.end()) return {};
  Usual usual{found->second.job_time};
  auto left = found->second.times;
  for (const auto& [key, time] : like) {
    if (const auto same = left.extract({key.first, hash_of(trace, key.second)}))
      usual.times[key] = same.mapped();
  }
  for (const auto& [key, time] : left) usual.times[{key.first, {}}] += time;
  return usual;
}

void UsualPaths::keep_only(const std::set<Pid>& pids) {
  std::erase_if(remembered_, [&](const auto& each) { return !pids.contains(each.first); });
}

}  // namespace gpuwait
