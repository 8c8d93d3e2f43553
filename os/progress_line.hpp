#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace gpuwait {

// Says on standard error what is being done, if it takes over a second and a half. On a terminal that is one
// line, which changes and goes again.
class ProgressLine {
 public:
  // Elsewhere than on a terminal, it is a line every half minute or nothing.
  enum class InLogs : bool { silent, shown };

  ProgressLine(std::string doing, InLogs in_logs);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() = default;

  // From 0 to 1.
  void set_done(double share);

 private:
  void show(const std::stop_token& stop, InLogs in_logs);

  std::string doing_;
  std::mutex mutex_;
  std::condition_variable_any never_;
  double done_ = -1;
  std::jthread thread_;
};

}  // namespace gpuwait
