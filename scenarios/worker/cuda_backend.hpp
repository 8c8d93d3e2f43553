#pragma once

#include <memory>

#include "scenarios/worker/serve.hpp"

namespace gpuwait {

std::unique_ptr<Backend> make_cuda_backend();

}  // namespace gpuwait
