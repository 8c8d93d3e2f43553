#pragma once

#include <set>
#include <string>

#include "collectors/window/window.hpp"

namespace gpuwait {

// The names of the ranges that are watched as jobs. None while a program has shown only a loop.
using JobNames = std::set<std::string>;
// gpuwait chooses no more than this.
inline constexpr std::size_t most_job_names = 16;

// The name that stands for a range, with or without its numbers. Null if it is no job.
const std::string* job_name_of(const std::string& range, const JobNames& names);

struct OpenJob {
  std::string name;
  std::uint32_t thread = 0;
  Nanos open{};  // until its process was last heard of
};

std::vector<OpenJob> open_jobs_of(const ProcessSnapshot& process, const JobNames& names);
std::optional<OpenJob> oldest_open_job(const ProcessSnapshot& process, const JobNames& names);

}  // namespace gpuwait
