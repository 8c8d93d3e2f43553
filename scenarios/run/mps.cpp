#include "scenarios/run/mps.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

#include "probes/unsupported.hpp"
#include "scenarios/run/protocol.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr const char* pipe_variable = "CUDA_MPS_PIPE_DIRECTORY";

struct KeeperReport {
  std::string folder;
  std::string problem;

  static auto fields(auto& self) { return std::tie(self.folder, self.problem); }
};

std::string last_line(const fs::path& file) {
  std::ifstream stream(file);
  std::string last = "it wrote no log";
  for (std::string line; std::getline(stream, line);) last = line;
  return last;
}

// The daemon's server and any other descendant become this process's children when their parent ends.
void kill_descendants() {
  for (std::error_code error; waitpid(-1, nullptr, WNOHANG) >= 0; usleep(2000)) {
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc", error)) {
      std::ifstream status(entry.path() / "status");
      pid_t pid = 0;
      pid_t parent = 0;
      for (std::string word; parent == 0 && status >> word;) {
        if (word == "Pid:") status >> pid;
        if (word == "PPid:") status >> parent;
      }
      if (parent == getpid()) kill(pid, SIGKILL);
    }
  }
}

void run_daemon(const fs::path& folder, Channel& runner) {
  const Descriptor output(
      check_system(open((folder / "output").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
                   "making MPS's log"));
  Command control{
      .program = find_mps_control().value_or(""),
      .arguments = {"-f"},
      .environment = {{pipe_variable, folder / "pipe"}, {"CUDA_MPS_LOG_DIRECTORY", folder / "log"}},
      .descriptors = {{STDOUT_FILENO, output.get()}, {STDERR_FILENO, output.get()}},
      .signal_if_orphaned = SIGTERM};
  fs::create_directory(folder / "pipe");
  fs::create_directory(folder / "log");
  ChildProcess daemon(control);
  for (int tries = 0; !fs::exists(folder / "pipe" / "control"); ++tries) {
    if (runner.hung_up(0ms)) return;
    if (daemon.wait(10ms) || tries == 300) throw RunError(last_line(folder / "output"));
  }
  runner.send(KeeperReport{.folder = folder});
  while (!runner.hung_up(1h)) {
  }

  // Through a socket and not a file, so that a full disk cannot prevent it.
  const auto [orders, input] = Channel::pair();
  const std::string_view quit = "quit\n";
  check_system(write(orders.descriptor(), quit.data(), quit.size()), "stopping MPS");
  orders.hang_up();
  control.arguments.clear();
  control.descriptors[STDIN_FILENO] = input.descriptor();
  const ChildProcess asker(control);
  daemon.wait(1s);
}

}  // namespace

std::optional<fs::path> find_mps_control() { return find_program("nvidia-cuda-mps-control"); }

std::optional<fs::path> foreign_mps_daemon() {
  const char* named = std::getenv(pipe_variable);
  const fs::path pipes = named == nullptr ? "/tmp/nvidia-mps" : named;
  std::error_code ignored;
  return fs::exists(pipes / "control", ignored) ? std::optional(pipes) : std::nullopt;
}

void avoid_foreign_mps() { setenv(pipe_variable, "/nonexistent", 1); }

MpsDaemon::MpsDaemon(Command keeper, const std::string& gpu_uuid, const std::function<void()>& meanwhile)
    : environment_{{"CUDA_VISIBLE_DEVICES", gpu_uuid}} {
  if (!find_mps_control()) {
    throw Unsupported("MPS needs nvidia-cuda-mps-control, which comes with the driver and is not on PATH");
  }
  {
    auto [ours, theirs] = Channel::pair();
    keeper.descriptors[channel_descriptor] = theirs.descriptor();
    keeper.environment = environment_;
    keeper_.emplace(keeper);
    channel_ = std::move(ours);
  }
  std::optional<KeeperReport> report;
  try {
    for (; !report && !channel_->ended(); meanwhile()) report = channel_->receive<KeeperReport>(50ms);
  } catch (const std::exception&) {
    stop();
    throw;
  }
  if (!report || !report->problem.empty()) {
    keeper_->wait(3s);
    throw Unsupported("the MPS daemon did not start: " +
                      (report ? report->problem : "its keeper " + keeper_->fate()));
  }
  environment_[pipe_variable] = fs::path(report->folder) / "pipe";
}

void MpsDaemon::stop() {
  if (channel_) channel_->hang_up();
  if (keeper_) keeper_->wait(10s);
}

void keep_mps_daemon() {
  // The keeper must survive whatever kills gpuwait, to stop the daemon. So it takes another name, and handles
  // these signals by doing nothing. Ignoring them instead would be inherited by the daemon.
  prctl(PR_SET_NAME, "mps-keeper");
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::ignore = std::signal(signal, [](int) {});
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
  Channel runner{Descriptor(channel_descriptor)};
  // Not under TMPDIR: the path of the daemon's socket must be short.
  std::string folder = "/tmp/gpuwait-mps-XXXXXX";
  try {
    check_system(mkdtemp(folder.data()) == nullptr ? -1 : 0, "making MPS's folder");
    run_daemon(folder, runner);
  } catch (const std::exception& error) {
    runner.send(KeeperReport{.problem = error.what()});
  }
  kill_descendants();
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

}  // namespace gpuwait
