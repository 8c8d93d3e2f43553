// usage: cuda_guest STEP[=NUMBER]...
// A native program that does the steps of guest_steps.cpp, and two stalls of its own. The line to blame ends
// in the stall's name.

#include <algorithm>
#include <chrono>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

extern "C" void guest_step(const char* text);

namespace {

void shuffle_and_sort() {
  static std::vector<unsigned> numbers(20'000);
  for (unsigned last = numbers.back(); unsigned& number : numbers)
    number = last = last * 1664525 + 1013904223;
  std::ranges::sort(numbers);  // sort
}

void take_a_nap() {
  std::this_thread::sleep_for(std::chrono::milliseconds(8));  // nap
}

}  // namespace

int main(int argc, char** argv) {
  for (const char* word : std::span(argv + 1, argv + argc)) {
    if (word == std::string_view("sort")) {
      shuffle_and_sort();
    } else if (word == std::string_view("nap")) {
      take_a_nap();
    } else {
      guest_step(word);
    }
  }
}
