// What a build without CUDA has in place of probes/ and worker/cuda/.

#include "os/cuda_driver.hpp"
#include "probes/device_query.hpp"
#include "scenarios/worker/serve.hpp"

namespace gpuwait {

Device query_device(int /*ordinal*/) { throw RunError(built_without_cuda); }

bool is_exclusive(const Device& /*device*/) { throw RunError(built_without_cuda); }

std::map<std::string, std::string> cuda_versions() { return {}; }

std::unique_ptr<Backend> make_cuda_backend() { throw RunError(built_without_cuda); }

std::string describe_cupti() { throw RunError(built_without_cuda); }

}  // namespace gpuwait
