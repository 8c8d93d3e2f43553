#include "os/clock_map.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace gpuwait::test {
namespace {

using namespace std::chrono_literals;

// The GPU's timer counts from 1970, so its times do not fit in a double.
constexpr Nanos epoch{1'800'000'000'000'000'001};

ClockReading reading(Nanos other, Nanos host, Nanos error = {}) { return {epoch + other, Time(host), error}; }

ClockExchange exchange(Nanos sent, Nanos gpu, Nanos received) {
  return {Time(sent), epoch + gpu, Time(received)};
}

Nanos on_host(const ClockMap& map, Nanos other) { return map.to_host(epoch + other).time_since_epoch(); }

Nanos offset_of(const ClockReading& read) { return read.host.time_since_epoch() - (read.other - epoch); }

TEST(TightestReading, PutsOneExchangeInTheMiddleOfItsRoundTrip) {
  const ClockReading read = tightest_reading(std::vector{exchange(1000ns, 0ns, 3000ns)}, 0ns);
  EXPECT_EQ(offset_of(read), 2000ns);
  EXPECT_EQ(read.error, 1000ns);
}

TEST(TightestReading, JoinsTheQuickestWayOutWithTheQuickestWayBack) {
  const std::vector exchanges{exchange(900ns, 1000ns, 9000ns), exchange(10us, 15us, 15'100ns),
                              exchange(20us, 500us, 900us)};
  const ClockReading read = tightest_reading(exchanges, 0ns);
  EXPECT_EQ(offset_of(read), 0ns);
  EXPECT_EQ(read.error, 100ns);
}

TEST(TightestReading, AllowsForATimerThatLagsByUpToATick) {
  const ClockReading read = tightest_reading(std::vector{exchange(1000ns, 0ns, 3000ns)}, 1000ns);
  EXPECT_EQ(offset_of(read), 1500ns);
  EXPECT_EQ(read.error, 1500ns);
}

TEST(TightestReading, RoundsItsErrorUp) {
  EXPECT_EQ(tightest_reading(std::vector{exchange(0ns, 0ns, 3ns)}, 0ns).error, 2ns);
}

TEST(TightestReading, ShowsExchangesThatContradictEachOtherAsError) {
  const std::vector exchanges{exchange(0ns, 0ns, 100ns), exchange(1500ns, 1000ns, 1600ns)};
  const ClockReading read = tightest_reading(exchanges, 0ns);
  EXPECT_EQ(offset_of(read), 300ns);
  EXPECT_EQ(read.error, 200ns);
}

TEST(ClockMap, ShiftsByASingleReadingToTheNanosecond) {
  const ClockMap map({reading(1s, 5s, 300ns)});
  EXPECT_EQ(on_host(map, 1ns), 4s + 1ns);
  EXPECT_EQ(on_host(map, 1h + 1ns), 1h + 4s + 1ns);
  EXPECT_EQ(map.drift_ppm(), std::nullopt);
}

TEST(ClockMap, FollowsDriftBetweenReadingsInAnyOrderButNotBeyondThem) {
  const ClockMap map({reading(20s, 20s + 60us), reading(0s, 0s), reading(10s, 10s + 100us)});
  EXPECT_EQ(on_host(map, -5s), -5s);
  EXPECT_EQ(on_host(map, 5s + 1ns), 5s + 50us + 1ns);
  EXPECT_EQ(on_host(map, 10s), 10s + 100us);
  EXPECT_EQ(on_host(map, 15s), 15s + 80us);
  EXPECT_EQ(on_host(map, 30s), 30s + 60us);
}

TEST(ClockMap, TakesTwoReadingsOfOneInstant) {
  const ClockMap map({reading(1s, 2s), reading(1s, 2s)});
  EXPECT_EQ(on_host(map, 1s), 2s);
  EXPECT_EQ(map.drift_ppm(), std::nullopt);
}

TEST(ClockMap, ReportsItsWorstReadingsError) {
  EXPECT_EQ(ClockMap({reading(0s, 0s, 1us), reading(1s, 1s, 3us), reading(2s, 2s, 2us)}).error(), 3us);
}

TEST(ClockMap, GivesAFastClockAPositiveDrift) {
  EXPECT_NEAR(ClockMap({reading(0s, 0s, 1us), reading(10s + 70us, 10s, 1us)}).drift_ppm().value(), 7, 1e-9);
  EXPECT_NEAR(ClockMap({reading(0s, 0s, 1us), reading(10s - 70us, 10s, 1us)}).drift_ppm().value(), -7, 1e-9);
}

TEST(ClockMap, GivesNoDriftThatTheErrorCouldExplain) {
  EXPECT_EQ(ClockMap({reading(0s, 0s, 1us), reading(100ms + 1us, 100ms, 1us)}).drift_ppm(), std::nullopt);
}

std::int64_t draw(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

// Reads a timer that shows `truth` at `when`, over a link with random delays.
ClockReading read_timer(Nanos truth, Time when, Nanos tick) {
  std::vector<ClockExchange> exchanges(draw(1, 10));
  Time now = when;
  for (ClockExchange& each : exchanges) {
    each.sent = now;
    now += Nanos(draw(0, 3000));
    const Nanos exact = truth + (now - when);
    each.gpu = exact - exact % tick;
    each.received = now += Nanos(draw(0, 3000));
  }
  return tightest_reading(exchanges, tick);
}

TEST(ClockProperty, AReadingIsWithinItsErrorOfTheTruth) {
  EXPECT_TRUE(rc::check([] {
    const Nanos truth = epoch + Nanos(draw(0, 1'000'000));
    const ClockReading read = read_timer(truth, Time(1s), Nanos(draw(1, 1024)));
    RC_ASSERT(abs(read.host - (Time(1s) + (read.other - truth))).count() <= read.error.count());
  }));
}

TEST(ClockProperty, ADriftingTimerIsMappedWithinTheErrorAndInOrder) {
  EXPECT_TRUE(rc::check([] {
    const std::int64_t ppm = draw(-20, 20);
    const auto timer = [&](Nanos host) { return epoch + host + host * ppm / 1'000'000; };
    const Nanos tick(draw(1, 1024));
    const Nanos end = 1s * draw(1, 60);
    const ClockMap map({read_timer(timer(0s), Time(0s), tick), read_timer(timer(end), Time(end), tick)});

    // The timer drifts while it is read too, by 2 ns at most, and the rest is rounding.
    const Nanos host(draw(0, end.count()));
    RC_ASSERT(abs(map.to_host(timer(host)) - Time(host)).count() <= map.error().count() + 4);
    RC_ASSERT(map.to_host(timer(host)) <= map.to_host(timer(host) + 1ns));
    if (const auto drift = map.drift_ppm()) RC_ASSERT(std::abs(*drift - static_cast<double>(ppm)) < 2.01);
  }));
}

}  // namespace
}  // namespace gpuwait::test
