#include "collectors/inject/nccl_watcher.hpp"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "collectors/cupti/library.hpp"
#include "collectors/inject/nvtx_payload.hpp"
#include "os/thread_id.hpp"

namespace gpuwait {
namespace {

// How the payload of each collective, send and receive begins.
struct NcclPayload {
  std::uint64_t communicator = 0;
  std::uint64_t bytes = 0;
  std::uint32_t peer = 0;  // only of a send or a receive
};

// By the numbers of NCCL's schemas.
std::optional<MessageKind> kind_of_schema(std::uint64_t schema) {
  const std::uint64_t number = schema - nvtx_payload::first_static_schema;
  if (number == 9) return MessageKind::send;
  if (number == 10) return MessageKind::receive;
  const auto is_in = [&](std::uint64_t first, std::uint64_t last) {
    return first <= number && number <= last;
  };
  return is_in(4, 8) || is_in(16, 18) || is_in(25, 32) ? std::optional(MessageKind::collective)
                                                       : std::nullopt;
}

struct NcclCalls {
  pid_t pid = getpid();
  std::atomic<nvtxDomainHandle_t> domain;
  std::atomic<nvtxDomainCreateA_impl_fntype> create_domain;
  std::atomic<nvtxDomainRangePushEx_impl_fntype> push_range;

  std::mutex mutex;
  bool is_kept = false;
  std::map<std::uint64_t, std::uint32_t> collectives;  // by communicator
  std::vector<MessageActivity> noted;
};

// Never destroyed: the program's threads may call NCCL while it exits.
NcclCalls& nccl_calls() {
  static auto* const calls = new NcclCalls;
  return *calls;
}

void note_nccl_call(const nvtx_payload::Data& data) {
  const std::optional<MessageKind> kind = kind_of_schema(data.schema);
  NcclCalls& calls = nccl_calls();
  // In a forked child the lock may be held for ever.
  if (!kind || data.payload == nullptr || data.size < offsetof(NcclPayload, peer) || getpid() != calls.pid)
    return;
  NcclPayload payload;
  std::memcpy(static_cast<void*>(&payload), data.payload, std::min(data.size, sizeof payload));
  std::uint64_t time = 0;
  CuptiLibrary::get().timestamp(&time);
  const std::scoped_lock lock(calls.mutex);
  const std::uint32_t sequence =
      kind == MessageKind::collective ? calls.collectives[payload.communicator]++ : 0;
  if (calls.is_kept)
    calls.noted.push_back({*kind, static_cast<std::uint32_t>(own_thread_id()), payload.peer, sequence,
                           payload.communicator, payload.bytes, Nanos(time)});
}

nvtxDomainHandle_t create_domain(const char* name) {
  auto* const domain = nccl_calls().create_domain.load()(name);
  if (name != nullptr && std::string_view(name) == "NCCL") nccl_calls().domain = domain;
  return domain;
}

int push_range(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* range) try {
  if (domain != nullptr && domain == nccl_calls().domain && range != nullptr &&
      range->payloadType == nvtx_payload::extended_type && range->reserved0 > 0)
    note_nccl_call(*std::bit_cast<const nvtx_payload::Data*>(range->payload.ullValue));
  return nccl_calls().push_range.load()(domain, range);
} catch (const std::bad_alloc&) {
  return nccl_calls().push_range.load()(domain, range);
}

template <class Function>
void put_in_front(NvtxFunctionPointer* slot, Function ours, std::atomic<Function>& theirs) {
  if (slot == nullptr || *slot == nullptr || *slot == reinterpret_cast<NvtxFunctionPointer>(ours)) return;
  // Every library's table has the same functions of CUPTI. One that has another is left alone.
  Function known = nullptr;
  const auto found = reinterpret_cast<Function>(*slot);
  if (theirs.compare_exchange_strong(known, found) || known == found)
    *slot = reinterpret_cast<NvtxFunctionPointer>(ours);
}

}  // namespace

void watch_nccl(void* get_export_table) {
  if (get_export_table == nullptr) return;
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(
      reinterpret_cast<NvtxGetExportTableFunc_t>(get_export_table)(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks == nullptr || callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size) == 0 ||
      size <= NVTX_CBID_CORE2_DomainCreateA)
    return;
  put_in_front(table[NVTX_CBID_CORE2_DomainCreateA], create_domain, nccl_calls().create_domain);
  put_in_front(table[NVTX_CBID_CORE2_DomainRangePushEx], push_range, nccl_calls().push_range);
}

void keep_nccl_calls(bool keep) {
  const std::scoped_lock lock(nccl_calls().mutex);
  nccl_calls().is_kept = keep;
}

std::vector<MessageActivity> take_nccl_calls() {
  const std::scoped_lock lock(nccl_calls().mutex);
  return std::exchange(nccl_calls().noted, {});
}

}  // namespace gpuwait
