#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "reports/html/views.hpp"

// The parts that the page of a trace and the page of a comparison are made of.
namespace gpuwait {

// What all of a page's widgets may take. The rest of 10 MB is for the words, the tables and the script.
inline constexpr std::size_t bytes_for_pictures = 8'500'000;

// In the page, where each "<" takes six.
std::size_t bytes_of(const Section& section);

// A bar that is cut into parts, each named after a reason or a use of the GPU.
struct ShareBar {
  struct Part {
    std::string_view name;
    std::string_view meaning;
    double nanoseconds = 0;
  };
  std::string title;
  std::vector<Part> parts;
};
// They are drawn to one scale.
Widget shares_widget(std::span<const ShareBar> bars);

// How long a job takes, where that time goes, and the bottlenecks, each with a link to its worst case.
std::vector<Section> page_answer(const PageTrace& page, bool with_path = true);

// Each job as a point over time, and ranks by step. The charts of a page that is `compared` have one scale.
Section jobs_section(const PageTrace& page, std::size_t bytes, bool compared = false);

// As much as fits in `bytes`. It says what it left out.
Section timeline_section(const PageTrace& page, std::size_t bytes);

}  // namespace gpuwait
