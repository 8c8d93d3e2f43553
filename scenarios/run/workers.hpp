#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "os/child_process.hpp"
#include "scenarios/run/channel.hpp"
#include "scenarios/run/protocol.hpp"

namespace gpuwait {

struct Worker {
  Worker(Channel connection, const Command& command, ProcessSetup started_with)
      : channel(std::move(connection)), process(command), setup(std::move(started_with)) {}

  Channel channel;
  ChildProcess process;
  ProcessSetup setup;
  std::string name;  // of the scenario's process that it now stands for
};

// Starts, watches and ends the worker processes.
class Workers {
 public:
  // `meanwhile` is called many times a second during any wait, and may throw to end it.
  Workers(Command command, std::function<void()> meanwhile)
      : command_(std::move(command)), meanwhile_(std::move(meanwhile)) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() { keep_only({}); }

  [[nodiscard]] std::vector<Worker*> all() const;
  Worker& start(const ProcessSetup& setup);
  // Returns when the others are gone, since a context that closes disturbs the GPU.
  void keep_only(std::span<Worker* const> kept);

  // One answer from each of `asked`. Throws as soon as any worker fails or dies, asked or not, or if one that
  // owes an answer is silent for longer than `timeout`.
  template <class Answer>
  std::vector<Answer> answers(std::span<Worker* const> asked, Nanos timeout) {
    std::vector<Answer> answers;
    for (Reply& reply : replies(asked, timeout)) {
      wire::need(std::holds_alternative<Answer>(reply));
      answers.push_back(std::get<Answer>(std::move(reply)));
    }
    return answers;
  }

 private:
  std::vector<Reply> replies(std::span<Worker* const> asked, Nanos timeout);

  Command command_;
  std::function<void()> meanwhile_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace gpuwait
