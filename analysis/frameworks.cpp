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
    {Reason::transfer,
     "overlapping them with computing, on a stream of their own, or sending fewer bytes; NCCL_DEBUG=INFO "
     "shows whether NCCL uses the fastest link",
     "overlapping them with computing (async_op=True; DDP's bucket_cap_mb), or sending less (bf16 gradients, "
     "no_sync() while accumulating); NCCL_DEBUG=INFO shows whether NCCL uses the fastest link"},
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
     "needs a value only to log or check it, read it every N steps; upload from pinned memory with "
     "non_blocking=True",
     "keeping values on the GPU: float(), np.asarray() and block_until_ready() all wait. If the host needs a "
     "value only to log or check it, read it every N steps",
     "keeping values on the GPU: .get(), float() and `if array` all wait. If the host needs a value only to "
     "log or check it, read it every N steps"},
    {Reason::allocation, "allocating once and reusing the memory, or cudaMallocAsync and cudaFreeAsync",
     "letting the allocator keep its memory: no torch.cuda.empty_cache() in the loop, and pinned buffers "
     "made once. If sizes vary, PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True",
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
    {Reason::gc,
     "gc.freeze() once start-up is over, so that collections skip the objects that stay; and no gc.collect() "
     "in the loop"},
    {Reason::gil,
     "moving that thread's work to another process, or into code that releases the GIL. A shorter "
     "sys.setswitchinterval() only shortens each wait"},
    {Reason::cpu_wait,
     "a core of its own for this thread: fewer busy threads and processes (workers, OMP_NUM_THREADS), or a "
     "wider CPU affinity"},
    {Reason::blocked, "doing that on another thread, ahead of time, or while the GPU still has work queued"},
    {Reason::host_code, "shortening that work, or doing it while the GPU still has work queued"},
    {Reason::profiler, "a lighter recording; this time is gone when nothing is traced"},
});

constexpr std::string_view triton_remedy =
    "fewer variants of that kernel: a tl.constexpr argument, and each key of triton.autotune, compiles it "
    "again for each new value. Pass what varies as a plain argument, or warm up with every value";

constexpr auto known_functions = std::to_array<KnownFunction>({
    {"torch/utils/data/dataloader.py", "__next__", Reason::input, "DataLoader.__next__"},
    {"torch/utils/data/dataloader.py", "__iter__", Reason::input, "DataLoader.__iter__",
     "DataLoader(persistent_workers=True), so that each epoch does not start its workers again"},
    {"tensorflow/python/data/ops/iterator_ops.py", "__next__", Reason::input, "tf.data"},
    {"datasets/iterable_dataset.py", "__iter__", Reason::input, "IterableDataset.__iter__"},
    {"torch/utils/data/_utils/pin_memory.py", "", Reason::gil, "DataLoader's pinning thread",
     "fewer bytes and tensors in a batch, such as uint8 images that are converted on the GPU: that thread "
     "holds the GIL while it receives and frees each batch"},
    {"torch/_dynamo/convert_frame.py", "", Reason::compile, "torch.compile"},
    {"torch/_inductor/compile_fx.py", "", Reason::compile, "torch.compile"},
    {"torch/_inductor/runtime/triton_heuristics.py", "autotune_to_one_config", Reason::compile,
     "torch.compile's autotuning", "", true},
    {"triton/runtime/jit.py", "_do_compile", Reason::compile, "Triton's compiler", triton_remedy},
    {"triton/compiler/compiler.py", "compile", Reason::compile, "Triton's compiler", triton_remedy},
    {"triton/compiler/compiler.py", "_init_handles", Reason::compile, "Triton's compiler", triton_remedy},
    {"triton/runtime/autotuner.py", "_bench", Reason::compile, "triton.autotune", triton_remedy, true},
    {"jax/_src/compiler.py", "", Reason::compile, "XLA's compiler"},
    {"jax/_src/interpreters/pxla.py", "compile", Reason::compile, "XLA's compiler"},
    {"jax/_src/interpreters/pxla.py", "lower_sharding_computation", Reason::compile, "jax.jit's lowering"},
    {"jax/_src/interpreters/partial_eval.py", "trace_to_jaxpr", Reason::compile, "jax.jit's tracing"},
    {"jax/_src/interpreters/partial_eval.py", "trace_to_jaxpr_dynamic", Reason::compile, "jax.jit's tracing"},
    {"cupy/cuda/compiler.py", "", Reason::compile, "CuPy's compiler"},
});

// "torch/nn/init.py" for a file that is installed, and "json/decoder.py" for one of Python's own.
std::string_view from_package_on(std::string_view path) {
  for (const std::string_view folder : {"site-packages/", "dist-packages/"}) {
    if (const std::size_t at = path.rfind(folder); at != std::string_view::npos)
      return path.substr(at + folder.size());
  }
  const std::size_t python = path.rfind("/python3.");
  return python == std::string_view::npos ? path : path.substr(path.find('/', python + 1) + 1);
}

bool is_installed(std::string_view path) { return holds_any(path, {"site-packages/", "dist-packages/"}); }

Author author_of_native(std::string_view module, std::string_view file, std::string_view function) {
  const std::string_view name = module.substr(module.rfind('/') + 1);
  if (function.empty() ||
      starts_with_any(name, {"libc.so", "libc-", "libm.so", "ld-", "libstdc++", "libgcc", "libpthread",
                             "libcuda", "libcupti", "libgpuwait", "[vdso"}) ||
      starts_with_any(function, {"_", "std::", "libcudart_static", "nvtx"}) ||
      holds_any(file, {"/include/c++/", "/crt/", "cudafe1.stub", "cuda_runtime.h"}) ||
      (file.empty() && function.starts_with("cuda")))
    return Author::runtime;
  const bool is_system = starts_with_any(module, {"/usr/lib", "/lib", "/usr/local/cuda", "/opt/nvidia"});
  const bool is_header = starts_with_any(file, {"/usr/include/", "/usr/lib/", "/usr/local/cuda"}) ||
                         holds_any(file, {"/thrust/", "/cub/"});
  const bool is_bought = file.empty() && holds_any(name, {".so"});
  return is_system || is_header || is_bought ? Author::library : Author::user;
}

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

bool is_cudnn_kernel(std::string_view symbol) {
  return holds_any(symbol, {"cudnn", "xmma_fprop", "xmma_dgrad", "xmma_wgrad", "implicit_convolve"});
}

bool is_library_range(std::string_view name) {
  return reason_of_span(name) ||
         starts_with_any(name,
                         {"nccl", "NCCL", "cub::", "thrust::", "cublas", "cuBLAS", "cudnn", "cuDNN", "cufft",
                          "aten::", "autograd::", "c10d::", "gloo:", "Xla", "Thunk", "MPI_", "nvshmem"});
}

const KnownFunction* known_function(std::string_view file, std::string_view function) {
  function.remove_prefix(function.rfind('.') + 1);
  const auto* found = std::ranges::find_if(known_functions, [&](const KnownFunction& known) {
    return holds_any(file, {known.path}) && (known.function.empty() || known.function == function);
  });
  return found == known_functions.end() ? nullptr : found;
}

std::optional<Reason> reason_of_span(std::string_view name) {
  if (starts_with_any(name, {"enumerate(DataLoader)", "enumerate(DataPipe)", "IteratorGetNext"}))
    return Reason::input;
  if (starts_with_any(name,
                      {"XlaCompile", "XlaPass", "XlaAutotuner", "XlaEmit", "XlaOptimize", "XlaCreateGpu",
                       "entire_frame_compile", "backend_compile", "_compile.compile_inner"}))
    return Reason::compile;
  const KnownFunction* known = known_function(name, name.substr(name.rfind(' ') + 1));
  return known == nullptr || known->reason == Reason::gil ? std::nullopt : std::optional(known->reason);
}

// PyTorch writes a frame's path from its package on, so a library is known only by that package's name.
Author author_of(std::string_view frame) {
  if (starts_with_any(frame, {"<stdin>", "<ipython-input", "<python-input"})) return Author::user;
  const bool is_pythons_own = !is_installed(frame) && holds_any(frame, {"/lib/python3.", "/lib64/python3."});
  if (is_pythons_own || holds_any(frame, {"/torchinductor_"})) return Author::runtime;
  if (starts_with_any(from_package_on(frame), {"<",
                                               "jax/",
                                               "jaxlib/",
                                               "cupy/",
                                               "cupyx/",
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
      is_installed(frame) ||
      starts_with_any(
          frame,
          {"torchvision/", "torchaudio/", "torchrec/", "transformers/", "diffusers/", "accelerate/",
           "datasets/",    "tokenizers/", "peft/",     "timm/",         "lightning",  "pytorch_lightning/",
           "deepspeed/",   "megatron/",   "vllm/",     "sglang/",       "triton",     "numpy/",
           "scipy/",       "pandas/",     "sklearn/",  "PIL/",          "einops/",    "tqdm/"});
  return library ? Author::library : Author::user;
}

Author author_of(const Trace& trace, const CodeLine& code) {
  const std::string& file = trace.names[code.file];
  if (code.module) return author_of_native(trace.names[*code.module], file, trace.names[code.function]);
  // The script that an installer writes for a package's command only calls that package.
  const bool is_launcher =
      holds_any(file, {"/bin/"}) && !file.ends_with(".py") && trace.names[code.function] == "<module>";
  return is_launcher ? Author::runtime : author_of(file);
}

bool is_wrapper(std::string_view file) {
  return starts_with_any(from_package_on(file), {"torch/nn/modules/module.py", "torch/utils/_contextlib.py",
                                                 "torch/_dynamo/eval_frame.py", "torch/optim/optimizer.py",
                                                 "torch/_jit_internal.py", "jax/_src/traceback_util.py",
                                                 "jax/_src/profiler.py", "contextlib.py", "functools.py"});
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
