#include "scenarios/run/workers.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>

#include "probes/unsupported.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::string who(const Worker& worker) {
  return fmt::format("the worker for process \"{}\" (pid {})", worker.name, worker.process.pid());
}

std::optional<Reply> hear(Worker& worker) {
  std::optional<Reply> reply = worker.channel.receive<Reply>(0ms);
  if (worker.channel.ended()) {
    worker.process.wait(500ms);
    throw RunError(fmt::format("{} {}", who(worker), worker.process.fate()));
  }
  const Failure* failure = reply ? std::get_if<Failure>(&*reply) : nullptr;
  if (failure == nullptr) return reply;
  if (failure->kind == Failure::Kind::bad_input) throw InputError(failure->message);
  if (failure->kind == Failure::Kind::unsupported) throw Unsupported(failure->message);
  throw RunError(failure->message);
}

}  // namespace

std::vector<Worker*> Workers::all() const {
  std::vector<Worker*> all;
  all.reserve(workers_.size());
  for (const auto& worker : workers_) all.push_back(worker.get());
  return all;
}

Worker& Workers::start(const ProcessSetup& setup) {
  auto [ours, theirs] = Channel::pair();
  Command command = command_;
  command.descriptors[channel_descriptor] = theirs.descriptor();
  for (const auto& [name, value] : setup.environment) command.environment[name] = value;
  return *workers_.emplace_back(std::make_unique<Worker>(std::move(ours), command, setup));
}

void Workers::keep_only(std::span<Worker* const> kept) {
  const auto leaves = [&](const auto& worker) { return std::ranges::find(kept, worker.get()) == kept.end(); };
  // Asked first, so that they can stop their kernels: killing a busy client can wedge an MPS server.
  for (const auto& worker : workers_) {
    if (leaves(worker)) worker->channel.hang_up();
  }
  const auto deadline = Clock::now() + 900ms;
  for (const auto& worker : workers_) {
    if (leaves(worker)) worker->process.wait(deadline - Clock::now());
  }
  std::erase_if(workers_, leaves);
}

std::vector<Reply> Workers::replies(std::span<Worker* const> asked, Nanos timeout) {
  std::vector<Reply> replies(asked.size());
  std::map<Worker*, Nanos> silent_for;
  for (Worker* worker : asked) silent_for[worker] = {};
  std::vector<pollfd> watched;
  watched.reserve(workers_.size());
  for (const auto& worker : workers_)
    watched.push_back({.fd = worker->channel.descriptor(), .events = POLLIN});

  while (!silent_for.empty()) {
    const auto before = Clock::now();
    poll(watched.data(), watched.size(), 50);
    // Time that this process itself spent stopped is not held against the workers.
    const Nanos waited = std::min<Nanos>(Clock::now() - before, 100ms);
    meanwhile_();
    for (const auto& worker : workers_) {
      std::optional<Reply> reply = hear(*worker);
      const auto owing = silent_for.find(worker.get());
      if (owing == silent_for.end()) continue;
      owing->second = reply ? Nanos{} : owing->second + waited;
      if (owing->second > timeout) {
        throw RunError(fmt::format("{} has not answered for {}", who(*worker), format_time(timeout)));
      }
      if (!reply || std::holds_alternative<Alive>(*reply)) continue;
      replies[std::ranges::find(asked, worker.get()) - asked.begin()] = std::move(*reply);
      silent_for.erase(owing);
    }
  }
  return replies;
}

}  // namespace gpuwait
