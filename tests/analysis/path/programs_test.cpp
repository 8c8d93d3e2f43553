// Real programs whose trouble is known. tests/recordings/programs holds recordings from an H100.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "collectors/import/open_trace.hpp"
#include "reports/answer/answer.hpp"
#include "reports/document/short_name.hpp"
#include "reports/explain/explanation.hpp"
#include "tests/support/answer_of.hpp"
#include "tests/support/program_traces.hpp"

namespace gpuwait::test {
namespace {

using testing::HasSubstr;
using testing::Not;

Report kept_program(const std::string& name) {
  return {name, open_trace(GPUWAIT_SOURCE "/tests/recordings/programs/" + name + ".gpuwait.gz")};
}

const Bottleneck& bottleneck_in(const Report& report, std::size_t order = 0) {
  return report.analysis->paths().at(0).bottlenecks.at(order);
}

TEST(KeptPrograms, LeadWithTheirTroubleAndARemedyInTheirOwnTerms) {
  for (const auto& [name, reason, remedy] :
       {std::tuple{"torch-cache", Reason::allocation, "empty_cache()"},
        {"torch-colocate", Reason::contention, "torch.cuda.Stream(priority=-1)"},
        {"torch-gc", Reason::host_code, "in 8 of 200 jobs"},
        {"cuda-sync", Reason::sync, "cudaDeviceSynchronize"},
        {"cuda-pageable", Reason::pageable, "cudaMallocHost"},
        {"cupy-compile", Reason::compile, "making each kernel once"},
        {"cupy-allocation", Reason::allocation, "free_all_blocks()"},
        {"jax-sync", Reason::sync, "block_until_ready()"}}) {
    const Report report = kept_program(name);
    EXPECT_EQ(name_of(bottleneck_in(report).reason), name_of(reason)) << name;
    EXPECT_THAT(answer_of(report), HasSubstr(remedy));
  }
}

TEST(KeptPrograms, ThatAreHealthyAreToldSo) {
  for (const char* name : {"torch-cache-fixed", "torch-gc-fixed", "cupy-healthy"})
    EXPECT_THAT(answer_of(kept_program(name)),
                testing::AllOf(HasSubstr("It is healthy"), Not(HasSubstr("Try"))));
}

TEST(KeptPrograms, GainWhatTheirFixWasMeasuredToGain) {
  const Report before = kept_program("torch-cache");
  const Nanos measured = before.analysis->paths().at(0).job_time -
                         kept_program("torch-cache-fixed").analysis->paths().at(0).job_time;
  EXPECT_LT(std::chrono::abs(bottleneck_in(before).gain - measured), measured * 15 / 100);
}

TEST(KeptPrograms, DoNotLeadWithStartUpIfTheyGoOnToRepeat) {
  const Report report("jax", open_trace(GPUWAIT_SOURCE "/tests/recordings/jax.gpuwait.gz"));
  EXPECT_THAT(answer_of(report), testing::AllOf(testing::StartsWith("An iteration takes"),
                                                HasSubstr("of start-up"), Not(HasSubstr("compile:"))));
}

TEST(ShortName, DropsAReturnTypeAndKeepsWhatTellsKernelsApart) {
  EXPECT_EQ(short_name("std::enable_if<(((8)>(0)))&&vllm::_typeConvert<c10::BFloat16>::exists, void>::type "
                       "vllm::fused_add_rms_norm_kernel<c10::BFloat16, 8>(c10::BFloat16*, long)"),
            "fused_add_rms_norm_kernel<BFloat16>");
  const std::string start = "void at::native::kernel<at::native::" + std::string(60, 'A');
  EXPECT_THAT(distinct_short_names(std::array{start + ", float>(int)", start + ", double>(int)"}, 20),
              testing::ElementsAre(testing::EndsWith("[float]"), testing::EndsWith("[double]")));
}

TEST(ShortName, TellsApartNamesThatDifferInTwoPlacesOrInsideALongWord) {
  const std::string long_word(40, 'a');
  std::vector<std::string> names;
  for (const char* kind : {"weighted", "unweighted"}) {
    for (const char* type : {"float", "double"})
      names.push_back(fmt::format("{0}_{1}_{0}<{2}>(int)", long_word, kind, type));
  }
  names.push_back(names.front());
  using testing::EndsWith;
  EXPECT_THAT(distinct_short_names(names, 20),
              testing::ElementsAre(EndsWith("[weighted float]"), EndsWith("[weighted double]"),
                                   EndsWith("[unweighted float]"), EndsWith("[unweighted double]"),
                                   EndsWith("[weighted float]")));
}

// Other people's traces.
class PublicPrograms : public WithProgramTraces<> {
 protected:
  [[nodiscard]] Report opened(const std::string& file, const std::vector<std::string>& ranges = {}) const {
    return {file, open_trace(folder / "public" / file), ranges};
  }
};

TEST_F(PublicPrograms, HaveExactlyTheExpectedGpuTime) {
  std::ifstream expected(folder / "expected.csv");
  std::string line;
  std::getline(expected, line);
  int files = 0;
  for (; std::getline(expected, line); ++files) {
    const std::string file = line.substr(0, line.find(','));
    const Analysis analysis(open_trace(folder / file));
    const DeviceWork& work = analysis.index().device_work().front();
    const GpuTime time = analysis.activities_of(work).during(analysis.activities_of(work).extent());
    std::string found = file + ',' + std::to_string(analysis.trace().devices[work.device].ordinal);
    for (const Nanos part :
         {time.span(), time.compute, time.exposed_communication, time.exposed_copy, time.idle})
      found += ',' + std::to_string(part.count());
    EXPECT_EQ(found, line.substr(0, line.find('\r')));
  }
  EXPECT_GT(files, 0);
}

TEST_F(PublicPrograms, LeadWithTheirTrouble) {
  for (const auto& [file, reason] : {std::pair{"owlv2.json.gz", Reason::input},
                                     {"resnet_workers0.json.gz", Reason::input},
                                     {"vllm_eager.json.gz", Reason::launch_bound},
                                     {"sync_every_kernel.sqlite.gz", Reason::sync}})
    EXPECT_EQ(name_of(bottleneck_in(opened(file)).reason), name_of(reason)) << file;
}

TEST_F(PublicPrograms, NeverMoveAnOptimizerAwayFromItsBackwardPass) {
  EXPECT_THAT(answer_of(opened("recommender.json.gz", {"ProfilerStep#1011"}),
                        {.in_ranges = true, .with_tables = true}),
              Not(HasSubstr("stream of its own")));
}

TEST_F(PublicPrograms, AreNotBlamedOnTheDefaultStreamWithoutEvidence) {
  EXPECT_THAT(answer_of(opened("sampled_rank0.json.gz"), {.with_tables = true}),
              testing::AllOf(Not(HasSubstr("default_stream")), Not(HasSubstr("non-blocking"))));
}

TEST_F(PublicPrograms, GetNoWarningForMemsetsWithoutAnOp) {
  EXPECT_THAT(answer_of(opened("owlv2.json.gz")), Not(HasSubstr("WARNING")));
}

}  // namespace
}  // namespace gpuwait::test
