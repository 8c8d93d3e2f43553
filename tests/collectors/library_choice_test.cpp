#include "collectors/cupti/library_choice.hpp"

#include <gmock/gmock.h>

#include "collectors/cupti/versions.hpp"

namespace gpuwait {
namespace {

using testing::ElementsAre;
using Paths = std::vector<std::string>;

TEST(LibraryChoice, TakesTheProgramsOwnCuptiUnderAnyOfItsNames) {
  for (const char* own : {"/venv/nvidia/lib/libcupti.so.12", "/torch/lib/libcupti-1a2b.so.12", "libcupti.so"})
    EXPECT_THAT(cupti_candidates(Paths{"", "/lib/libc.so.6", own}, "/named.so", 13000), ElementsAre(own));
}

TEST(LibraryChoice, IsNotMisledByNamesThatOnlyResembleIt) {
  const Paths loaded{"/libcupti.so.12/libm.so", "/x/libcupti_helper.so", "/x.so.12/libcudart.so.13"};
  EXPECT_THAT(cupti_candidates(loaded, "", 13000), ElementsAre("libcupti.so.13", "libcupti.so.12"));
}

TEST(LibraryChoice, FollowsTheProgramsCudaAsFarAsTheDriverAllows) {
  EXPECT_THAT(cupti_candidates(Paths{"/x/libcudart.so.12"}, "", 13000),
              ElementsAre("libcupti.so.12", "libcupti.so.13"));
  EXPECT_THAT(cupti_candidates(Paths{"/x/libcudart.so.13"}, "", 12080), ElementsAre("libcupti.so.12"));
}

TEST(LibraryChoice, NamesVersionsAsCudaDoes) {
  EXPECT_EQ(cupti_version::text(22), "12.4");
  EXPECT_EQ(cupti_version::text(26), "12.8");
  EXPECT_EQ(cupti_version::text(28), "12.9");
  EXPECT_EQ(cupti_version::text(130101), "13.1.1");
}

}  // namespace
}  // namespace gpuwait
