#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "os/pending_file.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/trace/sample_trace.hpp"
#include "text/error.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// While it lives, a write past a size fails, as on a full disk.
class SizeLimit {
 public:
  explicit SizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~SizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

// Permissions do not bind root, so root gives up its rights for a while.
class OrdinaryUser {
 public:
  OrdinaryUser() { EXPECT_EQ(::seteuid(user_ == 0 ? nobody : user_), 0); }
  ~OrdinaryUser() { EXPECT_EQ(::seteuid(user_), 0); }

 private:
  static constexpr uid_t nobody = 65534;
  uid_t user_ = ::geteuid();
};

void expect_refused(const fs::path& path, const std::string& cause) {
  EXPECT_THAT([&] { return TraceOutput(path); },
              ThrowsMessage<InputError>(AllOf(HasSubstr(path.string()), HasSubstr(cause))));
}

class Writing : public testing::Test {
 protected:
  ScratchFolder folder;
  fs::path path = folder / "trace.gpuwait";
};

TEST_F(Writing, LeavesNothingUntilTheTraceIsThere) {
  const TraceOutput output(path);
  EXPECT_THAT(folder.entries(), IsEmpty());
  output.write(sample_trace());
  EXPECT_THAT(folder.entries(), ElementsAre("trace.gpuwait"));
}

TEST_F(Writing, ReplacesAnEarlierFileOnlyAtTheEnd) {
  put_bytes(path, "earlier");
  const TraceOutput output(path);
  EXPECT_EQ(bytes_of(path), "earlier");
  output.write(sample_trace());
  EXPECT_TRUE(read_trace(path) == sample_trace());
}

TEST_F(Writing, FollowsALink) {
  put_bytes(path, "earlier");
  fs::create_symlink("trace.gpuwait", folder / "latest");
  TraceOutput(folder / "latest").write(sample_trace());
  EXPECT_TRUE(fs::is_symlink(folder / "latest"));
  EXPECT_TRUE(read_trace(path) == sample_trace());
}

TEST_F(Writing, IsPrivateUntilItEndsAndThenFollowsTheUmask) {
  const mode_t before = ::umask(0027);
  PendingFile pending(path);
  EXPECT_EQ(fs::status(pending.path()).permissions(), fs::perms{0600});
  pending.commit();
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0640});
  EXPECT_EQ(::umask(before), 0027);
}

TEST_F(Writing, KeepsAnEarlierFilesPermissions) {
  put_bytes(path, "earlier");
  fs::permissions(path, fs::perms{0600});
  TraceOutput(path).write({});
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0600});
}

TEST_F(Writing, RefusesBadNamesAtOnce) {
  expect_refused("", "the name is empty");
  expect_refused(folder.path(), "it is a folder");
  expect_refused(folder / "new/", "it is a folder");
  expect_refused(folder / "missing/trace.gpuwait", "its folder does not exist");
  expect_refused(folder / std::string(300, 'a'), "too long");
  EXPECT_THAT(folder.entries(), IsEmpty());
}

TEST_F(Writing, RefusesWhatARenameWouldDestroy) {
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  expect_refused(path, "not a regular file");
  EXPECT_TRUE(fs::is_fifo(path));
  fs::create_symlink("nowhere", folder / "link");
  expect_refused(folder / "link", "a link to a file that does not exist");
}

TEST_F(Writing, RefusesAnUnwritableFolderAtOnce) {
  fs::permissions(folder.path(), fs::perms{0555});
  const OrdinaryUser user;
  expect_refused(path, "Permission denied");
}

TEST_F(Writing, RefusesAReadOnlyFileAtOnce) {
  put_bytes(path, "earlier");
  fs::permissions(path, fs::perms{0444});
  fs::permissions(folder.path(), fs::perms::all);
  const OrdinaryUser user;
  expect_refused(path, "Permission denied");
}

TEST_F(Writing, RefusesADiskThatIsAlreadyFull) {
  const SizeLimit limit(4096);
  expect_refused(path, "cannot write");
  EXPECT_THAT(folder.entries(), IsEmpty());
}

TEST_F(Writing, KeepsTheEarlierFileWhenTheDiskFills) {
  put_bytes(path, "earlier");
  const TraceOutput output(path);
  const SizeLimit limit(4096);
  EXPECT_THAT([&] { output.write(sample_trace()); }, ThrowsMessage<RunError>(HasSubstr(path.string())));
  EXPECT_EQ(bytes_of(path), "earlier");
  EXPECT_THAT(folder.entries(), ElementsAre("trace.gpuwait"));
}

TEST_F(Writing, LeavesNoLitterWhenTheRenameFails) {
  const TraceOutput output(path);
  fs::create_directory(path);
  EXPECT_THROW(output.write(sample_trace()), RunError);
  EXPECT_THAT(folder.entries(), ElementsAre("trace.gpuwait"));
}

TEST_F(Writing, RefusesATraceThatCouldNotBeReadBack) {
  Trace trace = sample_trace();
  trace.blocks.push_back(trace.blocks.front());
  EXPECT_THAT([&] { TraceOutput(path).write(trace); }, ThrowsMessage<RunError>(HasSubstr("block list 1")));
  EXPECT_THAT(folder.entries(), IsEmpty());
}

}  // namespace
}  // namespace gpuwait
