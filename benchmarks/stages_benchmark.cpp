// Each stage between a file and its explanation, on a PyTorch server's recording repeated to size.

#include <benchmark/benchmark.h>

#include "analysis/graph/build.hpp"
#include "analysis/metrics/summary.hpp"
#include "analysis/replay/what_if.hpp"
#include "analysis/waits/diagnosis.hpp"
#include "benchmarks/repeated.hpp"
#include "collectors/import/open_trace.hpp"
#include "tests/support/scratch_folder.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

Trace trace_for(const benchmark::State& state) {
  return repeated(open_trace(GPUWAIT_RECORDING), static_cast<std::size_t>(state.range()));
}

void measure(benchmark::State& state, const Trace& trace, const auto& stage) {
  for ([[maybe_unused]] const auto round : state) stage();
  state.SetItemsProcessed(state.iterations() * std::ssize(trace.ops));
}

void writing(benchmark::State& state) {
  const ScratchFolder folder;
  const Trace trace = trace_for(state);
  measure(state, trace, [&] { TraceOutput(folder / "trace").write(trace); });
}

void reading(benchmark::State& state) {
  const ScratchFolder folder;
  const Trace trace = trace_for(state);
  TraceOutput(folder / "trace").write(trace);
  measure(state, trace, [&] { benchmark::DoNotOptimize(read_trace(folder / "trace")); });
}

void summarizing(benchmark::State& state) {
  const Analysis analysis(trace_for(state));
  benchmark::DoNotOptimize(&analysis.outline());
  measure(state, analysis.trace(), [&] { benchmark::DoNotOptimize(summarize(analysis)); });
}

void indexing(benchmark::State& state) {
  const Trace trace = trace_for(state);
  measure(state, trace, [&] { benchmark::DoNotOptimize(TraceIndex(trace)); });
}

void building_the_graph(benchmark::State& state) {
  const Analysis analysis(trace_for(state));
  const ProcessIndex& processes = analysis.processes();
  measure(state, analysis.trace(), [&] {
    Graph graph(analysis.trace());
    add_host_edges(graph, processes, add_gpu_edges(graph, analysis.index()));
    add_collective_edges(graph, analysis.collectives());
  });
}

void finding_waits(benchmark::State& state) {
  const Analysis analysis(trace_for(state));
  benchmark::DoNotOptimize(&analysis.graph());
  measure(state, analysis.trace(), [&] { benchmark::DoNotOptimize(Waits(analysis)); });
}

void ranking(benchmark::State& state) {
  const Analysis analysis(trace_for(state));
  const TraceIndex& index = analysis.index();
  const Waits& waits = analysis.waits();
  measure(state, analysis.trace(),
          [&] { benchmark::DoNotOptimize(diagnose(index, waits, [](const Op&) { return true; }, 5)); });
}

// All that `whatif` does once the file is read, with the server's kernels or with 100,000 blocks in each.
void predicting(benchmark::State& state, bool has_large_grids) {
  Trace trace = trace_for(state);
  for (Shape& shape : trace.shapes) shape.grid = has_large_grids ? std::array{100'000U, 1U, 1U} : shape.grid;
  measure(state, trace, [&] {
    const Analysis analysis(trace);
    WhatIf what_if(analysis, std::nullopt);
    benchmark::DoNotOptimize(what_if.predict({{.kind = Change::Kind::speed, .subject = ".", .amount = 2}}));
  });
}

void sizes(benchmark::internal::Benchmark* stage) {
  stage->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK(writing)->Apply(sizes);
BENCHMARK(reading)->Apply(sizes);
BENCHMARK(summarizing)->Apply(sizes);
BENCHMARK(indexing)->Apply(sizes);
BENCHMARK(building_the_graph)->Apply(sizes);
BENCHMARK(finding_waits)->Apply(sizes);
BENCHMARK(ranking)->Apply(sizes);
BENCHMARK_CAPTURE(predicting, own_grids, false)->Apply(sizes);
BENCHMARK_CAPTURE(predicting, large_grids, true)->Apply(sizes);

}  // namespace
}  // namespace gpuwait
