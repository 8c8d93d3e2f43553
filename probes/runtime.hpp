#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>

#include "probes/unsupported.hpp"

namespace gpuwait {

[[noreturn]] void throw_cuda_error(cudaError_t status, std::string_view doing);

// `doing` completes "while ...".
inline void check(cudaError_t status, std::string_view doing) {
  if (status != cudaSuccess) throw_cuda_error(status, doing);
}

// Move-only owners of CUDA's handles. The functions that make them throw; destruction never does.
template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};

template <class Handle, auto Destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using OwnedStream = Owner<cudaStream_t, cudaStreamDestroy>;
using OwnedEvent = Owner<cudaEvent_t, cudaEventDestroy>;
using OwnedGraph = Owner<cudaGraph_t, cudaGraphDestroy>;
using OwnedGraphExec = Owner<cudaGraphExec_t, cudaGraphExecDestroy>;
using OwnedLibrary = Owner<cudaLibrary_t, cudaLibraryUnload>;
template <class T>
using DeviceMemory = Owner<T*, cudaFree>;
template <class T>
using PinnedMemory = Owner<T*, cudaFreeHost>;

// Keeps no time, which would put extra work in its stream.
OwnedEvent make_event(bool blocking_sync = false);

void* allocate_zeroed_device(std::size_t bytes);
void* allocate_zeroed_pinned(std::size_t bytes);

template <class T>
DeviceMemory<T> make_device_memory(std::size_t count = 1) {
  return DeviceMemory<T>(static_cast<T*>(allocate_zeroed_device(count * sizeof(T))));
}

// Kernels can reach it at the same address.
template <class T>
PinnedMemory<T> make_pinned_memory(std::size_t count = 1) {
  return PinnedMemory<T>(static_cast<T*>(allocate_zeroed_pinned(count * sizeof(T))));
}

}  // namespace gpuwait
