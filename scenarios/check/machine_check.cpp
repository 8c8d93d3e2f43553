#include "scenarios/check/machine_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <cstring>
#include <fstream>

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include "analysis/metrics/summary.hpp"
#include "os/interruption.hpp"
#include "probes/device_query.hpp"
#include "scenarios/check/measure.hpp"
#include "scenarios/run/mps.hpp"
#include "scenarios/worker/serve.hpp"
#include "text/error.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

// Long enough for any other busy process to take turns with it.
constexpr const char* test_scenario = R"(
duration = "100ms"
warmup = "5ms"
[[task]]
name = "probe"
steps = [{ kernel = "spin", block_time = "5ms" }]
)";

using Findings = std::vector<MachineFinding>;
using enum MachineFinding::Status;

void check_mps(Findings& findings) {
  if (const auto control = find_mps_control()) {
    findings.push_back({"MPS", ok, control->string()});
  } else {
    findings.push_back(
        {"MPS", warning, "nvidia-cuda-mps-control is not on PATH, so points with MPS are skipped"});
  }
  if (const auto pipes = foreign_mps_daemon()) {
    findings.push_back({"MPS daemon", warning,
                        fmt::format("one has its pipes in {}; gpuwait leaves it alone and takes turns with "
                                    "its clients",
                                    pipes->string())});
  }
}

// In a child process, because some versions of CUPTI crash where they find no driver that suits them.
bool check_cupti(Findings& findings) {
  const Descriptor output(check_system(memfd_create("cupti", MFD_CLOEXEC), "asking CUPTI"));
  const std::string answer = fmt::format("/proc/self/fd/{}", output.get());
  const pid_t child = check_system(fork(), "asking CUPTI");
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    try {
      const std::string found = describe_cupti();
      _exit(write(output.get(), found.data(), found.size()) < 0 ? 1 : 0);
    } catch (const RunError& error) {
      std::ignore = write(output.get(), error.what(), std::strlen(error.what()));
      _exit(1);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  std::string text;
  std::getline(std::ifstream(answer), text, '\0');
  if (text.empty())
    text = "it crashed when it was asked for its version, as CUPTI 13.2 does without a driver";
  findings.push_back({"CUPTI", status == 0 ? ok : warning, text});
  return status == 0;
}

// Absent if nvidia-smi cannot tell.
std::optional<std::vector<std::string>> processes_on(const Device& device) {
  const auto program = find_program("nvidia-smi");
  if (!program) return std::nullopt;
  const Descriptor output(check_system(memfd_create("nvidia-smi", MFD_CLOEXEC), "asking nvidia-smi"));
  ChildProcess asked(
      {.program = *program,
       .arguments = {"--query-compute-apps=pid", "--format=csv,noheader", "--id=" + device.uuid},
       .descriptors = {{STDOUT_FILENO, output.get()}}});
  if (!asked.wait(10s)) return std::nullopt;
  std::ifstream lines(fmt::format("/proc/self/fd/{}", output.get()));
  std::vector<std::string> pids;
  for (std::string line; std::getline(lines, line);) {
    if (line.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
    pids.push_back(line);
  }
  return pids;
}

void check_others(Findings& findings, const std::optional<std::vector<std::string>>& pids,
                  const Summary& summary) {
  const std::string named = pids && !pids->empty() ? fmt::format(" (pid {})", fmt::join(*pids, ", ")) : "";
  if (!summary.interference.empty()) {
    findings.push_back(
        {"other users", warning,
         "something else took turns with a test kernel" + named + "; stop it, or use --device"});
  } else if (!named.empty()) {
    findings.push_back({"other users", warning,
                        "other processes have the GPU open" + named + "; their work would skew a run"});
  } else {
    findings.push_back({"other users", ok, "nothing interrupted a 100 ms test run"});
  }
}

void check_timer(Findings& findings, const ClockQuality& clock) {
  const std::string finding = fmt::format("ticks every {}; matched to the host's clock within {}",
                                          format_time(clock.tick), format_time(clock.error));
  if (clock.tick + clock.error > 5us) {
    findings.push_back({"timer", warning, finding + "; do not trust differences that small"});
  } else {
    findings.push_back({"timer", ok, finding});
  }
}

// Absent, with a finding that says why, if the run broke.
std::optional<Trace> try_run(Findings& findings, const Device& device, bool cupti) {
  const ScenarioInput input{.path = "doctor", .text = test_scenario};
  RunResult result = measure(input, load_scenario(input), device, cupti, ShowProgress::no);
  check_interruption();
  if (!result.trace.trials.empty()) return std::move(result.trace);
  const std::string why =
      result.trace.provenance.partial.value_or(result.trace.points[{}].skipped.value_or(""));
  findings.push_back({cupti ? "run with CUPTI" : "run", cupti ? warning : problem, why});
  return std::nullopt;
}

void check_device(Findings& findings, const Device& device, bool cupti) {
  const DeviceLimits& limits = device.limits.value();
  findings.push_back({"GPU", ok,
                      fmt::format("{}: {}, compute capability {}.{}, {} SMs", device.ordinal, device.name,
                                  limits.compute_major, limits.compute_minor, limits.sms)});
  if (is_exclusive(device)) {
    findings.push_back(
        {"compute mode", warning, "exclusive, so points with several processes cannot run without MPS"});
  }
  const std::optional<std::vector<std::string>> pids = processes_on(device);
  std::optional<Trace> trace = cupti ? try_run(findings, device, true) : std::nullopt;
  if (!trace) trace = try_run(findings, device, false);
  if (!trace) return;
  check_timer(findings, trace->devices[{}].clock.value());
  check_others(findings, pids, Analysis(*trace).summary());
}

}  // namespace

std::vector<MachineFinding> check_machine(int ordinal) {
  Findings findings;
  check_mps(findings);
  const bool cupti = check_cupti(findings);
  try {
    const Device opened = open_device(ordinal);
    std::map<std::string, std::string> versions = cuda_versions();
    findings.push_back({"driver", ok,
                        fmt::format("{}CUDA {}", versions.contains("driver") ? versions["driver"] + ", " : "",
                                    versions["cuda_driver"])});
    check_device(findings, opened, cupti);
  } catch (const RunError& error) {
    findings.push_back({"GPU", problem, error.what()});
  }
  return findings;
}

}  // namespace gpuwait
