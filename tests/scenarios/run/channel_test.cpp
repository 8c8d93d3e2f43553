#include "scenarios/run/channel.hpp"

#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "scenarios/run/protocol.hpp"

namespace gpuwait::test {
namespace {

using namespace std::chrono_literals;

constexpr Nanos forever = 60s;

template <class Message>
std::string bytes_for(const Message& message) {
  std::string bytes;
  wire::write(bytes, message);
  return bytes;
}

template <class Message>
Message parsed(std::string_view bytes) {
  Message message;
  wire::read(bytes, message);
  return message;
}

// As a channel sends it: after its length, which counts itself.
std::string framed(const std::string& body) { return bytes_for(sizeof(std::size_t) + body.size()) + body; }

void send_raw(const Channel& channel, std::string_view bytes) {
  ASSERT_EQ(write(channel.descriptor(), bytes.data(), bytes.size()), std::ssize(bytes));
}

TEST(Wire, CarriesARequest) {
  const Hello sent{.scenario = {"a.toml", std::string("x\0y", 3), {"k=1", ""}},
                   .device = 3,
                   .cupti = false,
                   .wait = WaitMode::blocking,
                   .mps = true,
                   .clock_origin = 5h};
  const auto got = std::get<Hello>(parsed<Request>(bytes_for(Request(sent))));
  EXPECT_EQ(ScenarioInput::fields(got.scenario), ScenarioInput::fields(sent.scenario));
  EXPECT_EQ(std::tie(got.device, got.cupti, got.wait, got.mps, got.clock_origin),
            std::tuple(3, false, WaitMode::blocking, true, 5h));
}

TEST(Wire, CarriesANestedLog) {
  const TaskLog task{
      .thread = 9,
      .steps = {{.probe = 2}, {}},
      .paced = {.jobs = {{.seen = Time(4us)}}, .never_launched = {Time(1s)}, .outlasted = true},
      .gaps_dropped = 6,
      .blocks = {{.job = 1, .blocks = {{10, 20}, {30, 40}}}}};
  const ProcessLog sent{.pid = 12, .tasks = {{}, task}, .activity = {.names = {"k"}, .ops_without_times = 3}};
  const auto got = std::get<ProcessLog>(parsed<Reply>(bytes_for(Reply(sent))));
  EXPECT_EQ(got.pid, 12);
  EXPECT_EQ(got.activity.names, sent.activity.names);
  EXPECT_EQ(got.activity.ops_without_times, 3);
  const TaskLog& second = got.tasks.at(1);
  EXPECT_EQ(second.steps.at(0).probe, 2U);
  EXPECT_EQ(second.steps.at(1).probe, std::nullopt);
  EXPECT_EQ(second.paced.jobs.at(0).seen, Time(4us));
  EXPECT_EQ(second.paced.never_launched, task.paced.never_launched);
  EXPECT_TRUE(second.paced.outlasted);
  EXPECT_EQ(second.gaps_dropped, 6U);
  EXPECT_EQ(second.blocks.at(0).blocks.at(1).length_and_sm, 40U);
}

TEST(Wire, RefusesAMessageCutAnywhere) {
  const std::string whole = bytes_for(Reply(ProcessLog{.tasks = {{}}, .notes = {"a note"}}));
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THROW(parsed<Reply>(whole.substr(0, size)), RunError) << size;
}

TEST(Wire, RefusesAnUnknownKindAndAnImpossibleLength) {
  EXPECT_THROW(parsed<Reply>(bytes_for(std::variant_size_v<Reply>) + "x"), RunError);
  EXPECT_THROW(parsed<std::string>(bytes_for(SIZE_MAX) + "x"), RunError);
}

class Channels : public testing::Test {
 protected:
  std::pair<Channel, Channel> ends = Channel::pair();
  Channel& near = ends.first;
  Channel& far = ends.second;
};

TEST_F(Channels, KeepMessagesApartAndInOrder) {
  near.send(std::string("one"));
  near.send(std::string());
  far.send(3);
  EXPECT_EQ(far.receive<std::string>(forever), "one");
  EXPECT_EQ(far.receive<std::string>(forever), "");
  EXPECT_EQ(near.receive<int>(forever), 3);
}

TEST_F(Channels, CarryAMessageLargerThanTheSocketsBuffer) {
  std::vector<std::uint64_t> sent(300'000);
  std::uint64_t next = 0;
  for (std::uint64_t& word : sent) word = next++;
  const std::jthread sender([&] { near.send(sent); });
  EXPECT_TRUE(far.receive<std::vector<std::uint64_t>>(forever) == sent);
}

TEST_F(Channels, KeepPartOfAMessageUntilTheRestComes) {
  for (const char byte : framed(bytes_for(42))) {
    EXPECT_EQ(far.receive<int>(0ms), std::nullopt);
    send_raw(near, {&byte, 1});
  }
  EXPECT_EQ(far.receive<int>(forever), 42);
  EXPECT_FALSE(far.ended());
}

TEST_F(Channels, DoNotWaitWhenTheTimeIsAlreadyUp) {
  auto asked = std::async(std::launch::async, [&] { return far.hung_up(-1s); });
  const std::future_status status = asked.wait_for(forever);
  near.hang_up();
  EXPECT_EQ(status, std::future_status::ready);
  EXPECT_FALSE(asked.get());
}

TEST_F(Channels, DeliverWhatWasSentBeforeAHangUp) {
  near.send(1);
  EXPECT_FALSE(far.hung_up(0ms));
  near.hang_up();
  EXPECT_TRUE(far.hung_up(forever));
  EXPECT_EQ(far.receive<int>(forever), 1);
  EXPECT_FALSE(far.ended());
  EXPECT_EQ(far.receive<int>(forever), std::nullopt);
  EXPECT_TRUE(far.ended());
}

TEST_F(Channels, EndWithoutASignalWhenTheOtherSideGoesInMidMessage) {
  {
    const Channel leaving = std::move(near);
    send_raw(leaving, framed(bytes_for(42)).substr(0, 10));
  }
  far.send(1);
  EXPECT_EQ(far.receive<int>(forever), std::nullopt);
  EXPECT_TRUE(far.ended());
}

TEST_F(Channels, RefuseALengthShorterThanItself) {
  send_raw(near, bytes_for(std::size_t{3}));
  EXPECT_THROW(far.receive<int>(forever), RunError);
}

TEST_F(Channels, RefuseAMessageWithBytesLeftOver) {
  near.send(std::int64_t{1});
  EXPECT_THROW(far.receive<std::int32_t>(forever), RunError);
}

}  // namespace
}  // namespace gpuwait::test
