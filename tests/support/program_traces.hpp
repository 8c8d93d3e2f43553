#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace gpuwait::test {

// For tests of the traces in the folder that GPUWAIT_PROGRAM_TRACES names. Without one, they are skipped.
template <class Fixture = testing::Test>
class WithProgramTraces : public Fixture {
 protected:
  void SetUp() override {
    const char* named = std::getenv("GPUWAIT_PROGRAM_TRACES");
    if (named == nullptr) GTEST_SKIP() << "GPUWAIT_PROGRAM_TRACES names no folder";
    folder = named;
  }

  std::filesystem::path folder;
};

}  // namespace gpuwait::test
