#include <gtest/gtest.h>

#include "os/output_files.hpp"
#include "tests/support/scratch_folder.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;

TEST(DraftFile, IsPrivateUntilItTakesThePlaceAndThePermissionsOfTheEarlierFile) {
  const ScratchFolder folder;
  const DraftFile draft(folder / "out");
  draft.write([](std::ostream& out) { out << "new"; });
  EXPECT_EQ(fs::status(folder / folder.entries().at(0)).permissions(), fs::perms{0600});
  put_bytes(folder / "out", "old");
  fs::permissions(folder / "out", fs::perms{0640});
  draft.put_in_place();
  EXPECT_EQ(bytes_of(folder / "out"), "new");
  EXPECT_EQ(fs::status(folder / "out").permissions(), fs::perms{0640});
}

}  // namespace
}  // namespace gpuwait
