#include "scenarios/worker/graph_capture.hpp"

#include "probes/cuda_error.hpp"

namespace gpuwait {

OwnedGraphExec capture_graph(const TaskSpec& task, TaskSteps& steps, const ProbeLog& log) {
  constexpr std::string_view doing = "capturing a graph";
  cudaStream_t first = steps.streams().front();
  const auto others = std::span(steps.streams()).subspan(1);
  const OwnedEvent link = make_event();
  const auto order = [&](cudaStream_t earlier, cudaStream_t later) {
    check(cudaEventRecord(link.get(), earlier), doing);
    check(cudaStreamWaitEvent(later, link.get()), doing);
  };

  check(cudaStreamBeginCapture(first, cudaStreamCaptureModeThreadLocal), doing);
  for (cudaStream_t other : others) order(first, other);
  for (std::size_t step = 0; step < task.steps.size(); ++step)
    steps.perform(step, 0, log.graph_args(steps.site(step)));
  for (cudaStream_t other : others) order(other, first);
  cudaGraph_t captured = nullptr;
  check(cudaStreamEndCapture(first, &captured), doing);
  const OwnedGraph graph(captured);

  cudaGraphExec_t instance = nullptr;
  const bool node_priorities = task.graph == GraphMode::node_priorities;
  check(cudaGraphInstantiate(&instance, captured,
                             node_priorities ? cudaGraphInstantiateFlagUseNodePriority : 0),
        doing);
  OwnedGraphExec executable(instance);
  check(cudaGraphUpload(instance, first), doing);
  check(cudaStreamSynchronize(first), doing);
  return executable;
}

}  // namespace gpuwait
