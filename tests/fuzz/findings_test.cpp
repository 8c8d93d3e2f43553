// The fuzz targets without libFuzzer: on their seeds, and on each kind of input that has broken one.

#include <SQLiteCpp/Database.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/support/trace_builder.hpp"
#include "trace/store/file.hpp"

namespace gpuwait::test {
namespace {

const FuzzTarget& target(std::string_view name) {
  return *std::ranges::find(fuzz_targets(), name, &FuzzTarget::name);
}

bool accepts(std::string_view name, const std::string& bytes, Outputs outputs = Outputs().set()) {
  const ScratchFolder folder;
  put_bytes(folder / "input", bytes);
  return target(name).accepts(folder / "input", outputs);
}

std::string seed_after(std::string_view name, const std::string& sql) {
  const ScratchFolder folder;
  put_bytes(folder / "seed", target(name).seeds().back());
  SQLite::Database(folder / "seed", SQLite::OPEN_READWRITE).exec(sql);
  return bytes_of(folder / "seed");
}

// A seed that is refused would leave the fuzzer at the door.
TEST(Seeds, AreAllAccepted) {
  for (const FuzzTarget& each : fuzz_targets()) {
    const std::vector<std::string> seeds = each.seeds();
    EXPECT_FALSE(seeds.empty()) << each.name;
    for (std::size_t n = 0; n < seeds.size(); ++n)
      EXPECT_TRUE(accepts(each.name, seeds[n])) << each.name << ' ' << n;
  }
}

// Only the sanitizers see most of these.
TEST(Findings, FlagsInASpoolThatAreNeitherTrueNorFalse) {
  const std::string seed = spool_seeds().front();
  for (std::size_t at = 0; (at = seed.find('\1', at)) != std::string::npos; ++at)
    accepts("spool", std::string(seed).replace(at, 1, "\x02"), {});
  EXPECT_FALSE(accepts("spool", seed.substr(0, seed.size() - 1) + '\x08'));
}

TEST(Findings, TimesInASpoolThatOverflow) {
  const auto bytes = [](std::int64_t time) {
    return std::string(reinterpret_cast<char*>(&time), sizeof time);
  };
  // An op's end, a call's start, and both sides of a clock reading.
  for (const std::int64_t time : {900'000, 10'000, 100'000'000, 101'000'000}) {
    for (const std::int64_t extreme : {INT64_MIN, INT64_MAX}) {
      std::string seed = spool_seeds().front();
      EXPECT_FALSE(accepts("spool", seed.replace(seed.find(bytes(time)), sizeof time, bytes(extreme))))
          << time;
    }
  }
}

TEST(Findings, AnOpWithNoLaunchCallAheadInAChannel) {
  const ScratchFolder folder;
  TraceOutput(folder / "trace")
      .write(TraceBuilder{}
                 .kernel("early", on_stream("a"), in_channel(3), ran(5us, 900us))
                 .kernel("late", on_stream("b"), in_channel(3), launched(10us), ran(902us, 910us)));
  EXPECT_TRUE(accepts("gpuwait", bytes_of(folder / "trace")));
}

TEST(Findings, TimesWhoseSumOverflows) {
  for (const std::string column : {"duration_ns", "start_delta_ns"}) {
    EXPECT_FALSE(accepts(
        "gpuwait", seed_after("gpuwait", "UPDATE packed_ops SET " + column + " = (1 << 61) - (1 << 40)")));
  }
  EXPECT_FALSE(
      accepts("nsight", seed_after("nsight", "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET end = 1 << 61")));
}

}  // namespace
}  // namespace gpuwait::test
