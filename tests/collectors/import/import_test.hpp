#pragma once

#include <SQLiteCpp/Database.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>
#include <string>

#include "collectors/import/open_trace.hpp"
#include "tests/support/scratch_folder.hpp"
#include "text/error.hpp"

namespace gpuwait {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

inline Interval between(std::int64_t start, std::int64_t end) {
  return {Time{Nanos{start}}, Time{Nanos{end}}};
}

inline const Op& op_named(const Trace& trace, const std::string& part) {
  const auto found = std::ranges::find_if(
      trace.ops, [&](const Op& op) { return trace.names[op.name].find(part) != std::string::npos; });
  if (found == trace.ops.end()) throw std::runtime_error("no op is named " + part);
  return *found;
}

inline std::vector<Call> calls_of(const Trace& trace, CallKind kind) {
  std::vector<Call> calls;
  std::ranges::copy_if(trace.calls, std::back_inserter(calls),
                       [&](const Call& call) { return call.kind == kind; });
  return calls;
}

// Opens hand-made files. Their name has no extension, since only the content may count.
class ImportTest : public testing::Test {
 protected:
  // An export with few columns and no rows but its strings. A process is `pid << 24`, plus the thread's id.
  static constexpr const char* bare_export = R"(
    CREATE TABLE StringIds (id, value);
    INSERT INTO StringIds VALUES (1, 'first'), (2, 'second'), (3, 'third'), (10, 'cudaLaunchKernel_v7000'),
      (11, 'cudaLaunchKernel'), (12, 'cudaEventRecord_v3020'), (13, 'cudaStreamWaitEvent_v3020'),
      (14, 'cudaEventQuery_v3020'), (15, 'cudaGraphLaunch_v10000'), (16, 'cudaStreamBeginCapture_v10000'),
      (17, 'cudaStreamEndCapture_v10000'), (18, 'cudaStreamSynchronize_v3020');
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL
      (demangledName, start, end, globalPid, deviceId, contextId, streamId, correlationId);
    CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (nameId, start, end, globalTid, correlationId);)";

  static std::string kernels(const std::string& rows) {
    return "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES " + rows + ";";
  }
  static std::string calls(const std::string& rows) {
    return "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES " + rows + ";";
  }
  static std::string table(const std::string& name, const std::string& columns, const std::string& rows) {
    return "CREATE TABLE " + name + " (" + columns + "); INSERT INTO " + name + " VALUES " + rows + ";";
  }
  static std::string one_kernel() { return kernels("(1, 100, 200, 5 << 24, 0, 1, 7, 1)"); }

  void write_database(const std::string& sql) const {
    std::filesystem::remove(file);
    SQLite::Database(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
        .exec("PRAGMA synchronous = OFF;" + sql);
  }
  [[nodiscard]] Trace nsight(const std::string& sql) const {
    write_database(bare_export + sql);
    return open_trace(file);
  }

  // Checks that the message starts with the file's name.
  static std::string refusal_of(const std::filesystem::path& path) {
    try {
      open_trace(path);
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::StartsWith(path.string() + ": "));
      return error.what();
    }
    return "it was accepted";
  }
  [[nodiscard]] std::string refusal_of_bytes(const std::string& bytes) const {
    put_bytes(file, bytes);
    return refusal_of(file);
  }
  [[nodiscard]] std::string refusal_of_database(const std::string& sql) const {
    write_database(sql);
    return refusal_of(file);
  }

  ScratchFolder folder;
  std::filesystem::path file = folder / "trace";
};

}  // namespace gpuwait
