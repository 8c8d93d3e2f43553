#include "analysis/frameworks.hpp"

#include <algorithm>
#include <initializer_list>

namespace gpuwait {
namespace {

using Words = std::initializer_list<std::string_view>;

bool holds_any(std::string_view name, Words parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

bool starts_with_any(std::string_view name, Words starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

// An empty text stands for CUDA's.
struct Remedy {
  Reason reason;
  std::string_view cuda, pytorch, jax, cupy;
};

constexpr auto remedies = std::to_array<Remedy>({
    {Reason::copy,
     "keeping the data on the GPU, or copying the next job's from pinned memory on a second stream, with an "
     "event before its first use",
     "keeping the data on the GPU, or prefetching the next batch on a second torch.cuda.Stream, with "
     "wait_stream() before its first use",
     "keeping the data on the GPU, or jax.device_put() of the next batch while this one computes",
     "keeping the data on the GPU, or prefetching it on a second cupy.cuda.Stream, with an event before its "
     "first use"},
    {Reason::pageable, "pinned memory (cudaMallocHost), allocated once, or keeping the data on the GPU",
     "pinned memory: DataLoader(pin_memory=True), or a tensor made once with pin_memory=True",
     "keeping arrays on the GPU: jax.device_put() once, in place of a NumPy array in each call",
     "pinned memory (cupyx.empty_pinned), allocated once, or keeping the array on the GPU"},
    {Reason::page_fault,
     "cudaMemPrefetchAsync before the kernel, or device memory with explicit copies; and not touching the "
     "pages from the host in between. Moving them in bulk still takes some time",
     {},
     "XLA's own device memory, without TF_FORCE_UNIFIED_MEMORY, if the data fits",
     "CuPy's default allocator in place of malloc_managed, if the data fits, or "
     "cupy.cuda.runtime.memPrefetchAsync before the kernel"},
    {Reason::launch_bound, "a CUDA graph, or fewer and larger kernels",
     "CUDA graphs (torch.compile(mode=\"reduce-overhead\") or torch.cuda.graph), or a larger batch",
     "one jax.jit around the whole step, with lax.scan for its loops, or a larger batch",
     "fusing small operations (cupy.fuse), or a graph (Stream.begin_capture)"},
    {Reason::sync,
     "waiting only where the host needs a result, and launching what does not depend on it first",
     "keeping values on the GPU: .item(), .cpu(), `if tensor` and a blocking .to() all wait. If the host "
     "needs "
     "a value only to log or check it, read it every N steps; upload from pinned memory with "
     "non_blocking=True",
     "keeping values on the GPU: float(), np.asarray() and block_until_ready() all wait. If the host needs a "
     "value only to log or check it, read it every N steps",
     "keeping values on the GPU: .get(), float() and `if array` all wait. If the host needs a value only to "
     "log or check it, read it every N steps"},
    {Reason::allocation, "allocating once and reusing the memory, or cudaMallocAsync and cudaFreeAsync",
     "letting the allocator keep its memory: no torch.cuda.empty_cache() in the loop, and pinned buffers "
     "made "
     "once. If sizes vary, PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True",
     "XLA's own allocator, in place of XLA_PYTHON_CLIENT_ALLOCATOR=platform",
     "letting the memory pool keep its memory: no free_all_blocks() in the loop, and no set_allocator(None)"},
    {Reason::input, "preparing the next batch on another thread while this one computes",
     "DataLoader(num_workers=4, pin_memory=True), or more workers than now"},
    {Reason::compile, "launching each kernel once at start-up, or CUDA_MODULE_LOADING=EAGER",
     "a warm-up with every shape, or padding inputs to a few shapes; TORCH_LOGS=recompiles says why "
     "torch.compile compiles again",
     "padding inputs to a few shapes, and calling jax.jit once, outside the loop; JAX_LOG_COMPILES=1 lists "
     "each compilation",
     "making each kernel once, outside the loop, with what varies as an argument and not in its source"},
    {Reason::host_code, "shortening that work, or doing it while the GPU still has work queued"},
    {Reason::profiler, "a lighter recording; this time is gone when nothing is traced"},
});

}  // namespace

Framework framework_of(const Trace& trace) {
  const auto has = [&](Words parts) {
    return std::ranges::any_of(trace.names, [&](const std::string& name) { return holds_any(name, parts); });
  };
  if (has({"at::native::", "at::cuda::", "aten::", "triton_poi_", "triton_red_"})) return Framework::pytorch;
  if (has({"XlaModule", "XlaCompile", "_fusion", "gemm_fusion"})) return Framework::jax;
  if (has({"cupy_"})) return Framework::cupy;
  return trace.provenance.collector == "pytorch" ? Framework::pytorch : Framework::cuda;
}

bool is_collective(std::string_view symbol) { return symbol.starts_with("nccl"); }

bool is_send_or_receive(std::string_view symbol) { return holds_any(symbol, {"SendRecv"}); }

bool is_library_range(std::string_view name) {
  return reason_of_span(name) ||
         starts_with_any(name,
                         {"nccl", "NCCL", "cub::", "thrust::", "cublas", "cuBLAS", "cudnn", "cuDNN", "cufft",
                          "aten::", "autograd::", "c10d::", "gloo:", "Xla", "Thunk", "MPI_", "nvshmem"});
}

std::optional<Reason> reason_of_span(std::string_view name) {
  if (starts_with_any(name, {"enumerate(DataLoader)", "enumerate(DataPipe)", "IteratorGetNext"}) ||
      (holds_any(name, {"torch/utils/data/dataloader.py"}) && name.ends_with("__next__")))
    return Reason::input;
  if (starts_with_any(name,
                      {"XlaCompile", "XlaPass", "XlaAutotuner", "XlaEmit", "XlaOptimize", "XlaCreateGpu",
                       "entire_frame_compile", "backend_compile", "_compile.compile_inner"}) ||
      holds_any(name, {"torch/_dynamo/convert_frame.py", "torch/_inductor/compile_fx.py",
                       "cupy/cuda/compiler.py"}) ||
      (holds_any(name, {"triton/compiler/compiler.py", "triton/runtime/autotuner.py"}) &&
       (name.ends_with(" compile") || name.ends_with(" _bench"))))
    return Reason::compile;
  return std::nullopt;
}

// PyTorch writes a frame's path from its package on, so a library is known only by that package's name.
Author author_of(std::string_view frame) {
  if (starts_with_any(frame, {"<",
                              "nn.Module",
                              "torch/",
                              "threading.py",
                              "contextlib.py",
                              "runpy.py",
                              "queue.py",
                              "typing.py",
                              "functools.py",
                              "enum.py",
                              "abc.py",
                              "copy.py",
                              "inspect.py",
                              "selectors.py",
                              "socket.py",
                              "subprocess.py",
                              "weakref.py",
                              "random.py",
                              "dataclasses.py",
                              "pathlib",
                              "re/",
                              "json/",
                              "logging/",
                              "collections/",
                              "multiprocessing/",
                              "concurrent/",
                              "asyncio/",
                              "importlib/"}))
    return Author::runtime;
  const bool library =
      holds_any(frame, {"site-packages/", "dist-packages/", "/lib/python"}) ||
      starts_with_any(
          frame,
          {"torchvision/", "torchaudio/", "torchrec/", "transformers/", "diffusers/", "accelerate/",
           "datasets/",    "tokenizers/", "peft/",     "timm/",         "lightning",  "pytorch_lightning/",
           "deepspeed/",   "megatron/",   "vllm/",     "sglang/",       "triton",     "numpy/",
           "scipy/",       "pandas/",     "sklearn/",  "PIL/",          "einops/",    "tqdm/"});
  return library ? Author::library : Author::user;
}

std::string_view remedy_in(Framework framework, Reason reason) {
  const auto* row = std::ranges::find(remedies, reason, &Remedy::reason);
  if (row == remedies.end()) return {};
  const std::string_view own =
      std::array{row->cuda, row->pytorch, row->jax, row->cupy}.at(index_of(framework));
  return own.empty() ? row->cuda : own;
}

std::string_view priority_in(Framework framework) {
  return std::to_array<std::string_view>({"cudaStreamCreateWithPriority", "torch.cuda.Stream(priority=-1)",
                                          "cudaStreamCreateWithPriority", "cupy.cuda.Stream(priority=-1)"})
      .at(index_of(framework));
}

}  // namespace gpuwait
