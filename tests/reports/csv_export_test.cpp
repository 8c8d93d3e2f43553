#include "reports/csv/csv_export.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <set>
#include <sstream>

#include "reports/csv/columns.hpp"
#include "tests/reports/csv_reader.hpp"
#include "tests/support/example_traces.hpp"
#include "text/error.hpp"

namespace gpuwait::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::ThrowsMessage;

class CsvExport : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(dir); }

  void write(const std::vector<Trace>& traces) const {
    std::vector<Report> reports;
    reports.reserve(traces.size());
    for (const Trace& trace : traces)
      reports.emplace_back(std::to_string(reports.size()) + ".gpuwait", trace);
    export_csv(reports, dir);
  }

  [[nodiscard]] std::string text_of(const char* file) const {
    std::ostringstream text;
    text << std::ifstream(dir / file).rdbuf();
    return text.str();
  }
  [[nodiscard]] std::vector<CsvRecord> read(const char* file) const { return parse_records(text_of(file)); }

  [[nodiscard]] std::set<std::string> files() const {
    std::set<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(dir))
      names.insert(entry.path().filename());
    return names;
  }

  fs::path dir = fs::path(testing::TempDir()) / ("gpuwait-csv-" + std::to_string(getpid()));
};

Trace one_job() {
  Trace trace = TraceBuilder{}
                    .point({{"level", "-5"}, {"label", "=A1"}})
                    .trial(0ns, 1000ns)
                    .task("-t", {.copy = 2})
                    .job(100ns, 900ns)
                    .kernel("k<1, \"2\">", as_step("s"), with_priority(-5), launched(110ns, 7ns),
                            ran(150ns, 400ns), off_gpu(200ns, 230ns))
                    .kernel("cooling", warming_up(), ran(1500ns, 1600ns))
                    .job(950ns, std::nullopt);
  trace.ops[OpId{}].probe = Probe{between(151ns, 399ns), at(160ns)};
  trace.jobs[JobId{}].cpu_time = 33ns;
  trace.processes[ProcessId{}].pid = 77;
  trace.blocks = {{OpId{}, {{between(151ns, 300ns), 4}, {between(160ns, 399ns), 9}}}};
  return trace;
}

TEST_F(CsvExport, WritesEachOpUnderTheRightColumns) {
  write({one_job()});
  const std::vector<CsvRecord> ops = read("ops.csv");
  EXPECT_EQ(ops.at(0), (CsvRecord{{"op_id", "0"},
                                  {"point", "0"},
                                  {"process", "main"},
                                  {"device", "0"},
                                  {"stream", "0"},
                                  {"priority", "-5"},
                                  {"kind", "kernel"},
                                  {"name", "k<1, \"2\">"},
                                  {"task", "'-t"},
                                  {"job", "0"},
                                  {"launch_ns", "110"},
                                  {"start_ns", "150"},
                                  {"end_ns", "400"},
                                  {"executing_ns", "220"},
                                  {"alone", "0"},
                                  {"copy", "2"},
                                  {"step", "s"},
                                  {"stream_name", "'-t2"},
                                  {"pid", "77"},
                                  {"bytes", ""},
                                  {"launch_end_ns", "117"},
                                  {"probe_start_ns", "151"},
                                  {"probe_end_ns", "399"},
                                  {"last_placed_ns", "160"},
                                  {"correlation", ""},
                                  {"executing_estimated", "0"},
                                  {"trace", "0.gpuwait"}}));
  EXPECT_THAT(ops.at(1),
              IsSupersetOf(CsvRecord{{"task", "'-t"}, {"job", ""}, {"launch_ns", ""}, {"priority", ""}}));
  EXPECT_EQ(text_of("blocks.csv"),
            "op_id,block,sm,start_ns,end_ns,trace\r\n0,0,4,151,300,0.gpuwait\r\n0,1,9,160,399,0.gpuwait\r\n");
}

TEST_F(CsvExport, WritesEachJobEvenIfItWasNeverLaunched) {
  write({one_job()});
  EXPECT_EQ(text_of("jobs.csv"),
            "point,alone,task,job,release_ns,start_ns,end_ns,start_latency_ns,response_ns,process,copy,"
            "release_lag_ns,launch_latency_ns,completion_ns,cpu_time_ns,trace,level,label\r\n"
            "0,0,'-t,0,100,150,400,50,300,main,2,10,40,800,33,0.gpuwait,-5,'=A1\r\n"
            "0,0,'-t,1,950,,,,,main,2,,,,,0.gpuwait,-5,'=A1\r\n");
}

TEST_F(CsvExport, WritesTheSummaryInWholeNanoseconds) {
  write({priority_sweep()});
  EXPECT_THAT(
      text_of("summary.csv"),
      HasSubstr(
          "\n1,0,0,main,urgent,,,start_latency,p50,500000,ns,450000,552500,400,,,0,0.gpuwait,1ms,1024\r"));
  EXPECT_THAT(read("summary.csv"), testing::Contains(IsSupersetOf(CsvRecord{{"metric", "start_latency"},
                                                                            {"stat", "p99.9"},
                                                                            {"point", "1"},
                                                                            {"ci_low", "995000"},
                                                                            {"ci_high", ""}})));
  for (const CsvRecord& row : read("summary.csv")) {
    if (row.at("unit") != "ns") continue;
    EXPECT_THAT(row.at("value") + row.at("ci_low") + row.at("ci_high"), testing::MatchesRegex("[-0-9]+"));
  }
}

TEST_F(CsvExport, WritesSlices) {
  write({two_processes_taking_turns()});
  EXPECT_EQ(read("slices.csv").at(1), (CsvRecord{{"point", "0"},
                                                 {"process", "b"},
                                                 {"device", "0"},
                                                 {"start_ns", "2160000"},
                                                 {"end_ns", "4160000"},
                                                 {"source", "probes"},
                                                 {"alone", "0"},
                                                 {"pid", ""},
                                                 {"context_id", "0"},
                                                 {"trace", "0.gpuwait"}}));
}

TEST_F(CsvExport, SeveralTracesStayJoinable) {
  write({priority_sweep(), one_job()});
  const std::vector<CsvRecord> ops = read("ops.csv");
  const std::vector<CsvRecord> jobs = read("jobs.csv");
  for (std::size_t row = 0; row < ops.size(); ++row) {
    ASSERT_EQ(ops[row].at("op_id"), std::to_string(row));
    if (ops[row].at("job").empty()) continue;
    const CsvRecord& job = jobs.at(std::stoul(ops[row].at("job")));
    for (const char* column : {"job", "point", "alone", "task", "start_ns", "trace"}) {
      ASSERT_EQ(job.at(column), ops[row].at(column)) << column;
    }
  }
  EXPECT_THAT(jobs.back(), IsSupersetOf(CsvRecord{{"point", "2"}, {"block_time", ""}, {"level", "-5"}}));
  EXPECT_EQ(ops.at(std::stoul(read("blocks.csv").at(0).at("op_id"))).at("trace"), "1.gpuwait");
}

TEST_F(CsvExport, AnEmptyTraceGivesHeadersThatNoParameterMayRepeat) {
  write({Trace{}});
  EXPECT_THAT(files(),
              ElementsAre("blocks.csv", "bottlenecks.csv", "causes.csv", "collectives.csv", "highlights.csv",
                          "jobs.csv", "ops.csv", "path.csv", "ranks.csv", "shares.csv", "slices.csv",
                          "streams.csv", "summary.csv", "tails.csv", "waits.csv"));
  for (const char* file : {"blocks.csv", "jobs.csv", "ops.csv", "slices.csv", "summary.csv", "waits.csv"}) {
    const auto is_reserved_or_later = testing::AnyOf(testing::Truly(is_csv_column), "reason");
    EXPECT_THAT(parse_csv(text_of(file)), ElementsAre(testing::Each(is_reserved_or_later)));
  }
  for (const char* name : {"threads", "blocks", "streams", "size", "mode", "case", "tasks", "processes",
                           "mps", "label", "rank", "sample", "victim", "reason", "where"}) {
    EXPECT_FALSE(is_csv_column(name)) << name;
  }
}

TEST_F(CsvExport, LabelsAStreamByItsNumberWhateverItsName) {
  Trace trace = one_job();
  Stream& stream = trace.streams[StreamId{}];
  stream.name = "7";
  stream.number = 7;
  stream.priority = -5;
  trace.processes[stream.process] = {.name = "12", .pid = 12};
  write({trace});
  EXPECT_THAT(read("streams.csv").at(0),
              IsSupersetOf(CsvRecord{{"label", "stream 7, priority -5"}, {"process_label", "process 12"}}));
}

TEST_F(CsvExport, RefusesAFileAsItsFolder) {
  std::ofstream(dir) << "text";
  EXPECT_THAT([&] { write({one_job()}); }, ThrowsMessage<InputError>(HasSubstr(dir.string())));
}

TEST_F(CsvExport, ReplacesNothingUnlessEverythingCanBeWritten) {
  fs::create_directories(dir / "slices.csv");
  std::ofstream(dir / "ops.csv") << "old";
  EXPECT_THAT([&] { write({one_job()}); }, ThrowsMessage<InputError>(HasSubstr("slices.csv")));
  EXPECT_EQ(text_of("ops.csv"), "old");
  EXPECT_THAT(files(), ElementsAre("ops.csv", "slices.csv"));
}

// A limit on the size of files stands in for a full disk.
TEST_F(CsvExport, AFailedWriteLeavesNoFile) {
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  std::string message;
  try {
    write({priority_sweep()});
  } catch (const InputError& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, HasSubstr("ops.csv: cannot write: File too large"));
  EXPECT_THAT(files(), testing::IsEmpty());
}

}  // namespace
}  // namespace gpuwait::test
