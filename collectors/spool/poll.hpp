#pragma once

#include <algorithm>
#include <cstdint>

#include "os/time.hpp"

namespace gpuwait {

// One thread's queries in a row, of whether an event or a stream is done. They are kept as one call, with the
// first one's start and all else of the last.
struct Poll {
  enum class Answer : std::uint8_t { done, not_done, unknown };

  std::uint8_t queries = 0;  // 0 for any other call; it stops counting when there are enough
  Answer last = Answer::unknown;
  bool all_done = false;

  static Poll of_one(Answer answer) { return {1, answer, answer == Answer::done}; }

  // A thread that is told "not done" may sleep before it asks again.
  [[nodiscard]] bool goes_on_after(Nanos pause) const {
    using namespace std::chrono_literals;
    if (last == Answer::not_done) return pause <= 20ms;
    return pause <= (last == Answer::unknown ? Nanos(12ms) : Nanos(50us));
  }
  void add(const Poll& next) {
    *this = {static_cast<std::uint8_t>(std::min(queries + next.queries, enough)), next.last,
             all_done && next.all_done};
  }
  // Allocators ask once or twice, and do not wait for the answer that they want.
  [[nodiscard]] bool is_a_wait() const { return queries >= enough && !all_done; }

  static constexpr int enough = 3;
};

}  // namespace gpuwait
