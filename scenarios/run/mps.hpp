#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "os/child_process.hpp"
#include "scenarios/run/channel.hpp"

namespace gpuwait {

std::optional<std::filesystem::path> find_mps_control();

// Where someone else's daemon has its pipes, if CUDA would find one. Ask before avoid_foreign_mps().
std::optional<std::filesystem::path> foreign_mps_daemon();

// Keeps this process and its children from attaching to someone else's MPS daemon, which CUDA would do
// silently. Call it before the first use of CUDA.
void avoid_foreign_mps();

// A private MPS daemon for one GPU. A keeper process starts it and stops it when this object's end of their
// connection closes, so it goes even if this process is killed.
class MpsDaemon {
 public:
  // `keeper` must call keep_mps_daemon(). Throws Unsupported if MPS is missing or does not start.
  // `meanwhile` is called while it starts, and may throw to give up.
  MpsDaemon(Command keeper, const std::string& gpu_uuid, const std::function<void()>& meanwhile = [] {});
  MpsDaemon(const MpsDaemon&) = delete;
  MpsDaemon& operator=(const MpsDaemon&) = delete;
  ~MpsDaemon() { stop(); }

  // In a client, the GPU is device 0.
  [[nodiscard]] const std::map<std::string, std::string>& client_environment() const { return environment_; }

 private:
  void stop();

  std::map<std::string, std::string> environment_;
  std::optional<Channel> channel_;
  std::optional<ChildProcess> keeper_;
};

// The main function of the keeper process.
void keep_mps_daemon();

}  // namespace gpuwait
