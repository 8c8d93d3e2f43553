#include "collectors/cupti/callbacks.hpp"

#include <cupti.h>
#include <pthread.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "collectors/cupti/driver.hpp"
#include "collectors/cupti/library.hpp"

namespace gpuwait {
namespace {

template <class Arguments>
const Arguments& arguments_of(const CUpti_CallbackData& call) {
  return *static_cast<const Arguments*>(call.functionParams);
}

template <class Handle>
Handle argument_at(const CUpti_CallbackData& call, std::size_t offset) {
  return *reinterpret_cast<const Handle*>(static_cast<const char*>(call.functionParams) + offset);
}

bool has_succeeded(const CUpti_CallbackData& call) {
  return call.callbackSite == CUPTI_API_EXIT &&
         *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
}

constexpr auto other_calls = std::to_array<CUpti_CallbackId>(
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
     CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz,
     CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiate_v2, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags,
     CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams,
     CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams_ptsz});

// In a forked child, our lock may be held for ever.
bool is_forked = false;

// While this thread instantiates a graph: the id of each node's copy in the instance, by the node.
thread_local std::map<CUgraphNode, std::uint64_t>* instance_ids = nullptr;

// CUDA clamps a priority without a word.
Maybe<std::int8_t> in_force(int priority) {
  int least = 0;
  int greatest = 0;
  if (!ask_driver<decltype(cuCtxGetStreamPriorityRange)>("cuCtxGetStreamPriorityRange", &least, &greatest))
    return {};
  return static_cast<std::int8_t>(std::clamp(priority, greatest, least));
}

LaunchActivity attributes_of(const CUlaunchConfig& config, std::uint32_t correlation) {
  LaunchActivity launch{.correlation = correlation};
  for (const CUlaunchAttribute& each :
       std::span(config.attrs, config.attrs == nullptr ? 0 : config.numAttrs)) {
    if (each.id == CU_LAUNCH_ATTRIBUTE_PRIORITY) launch.priority = in_force(each.value.priority);
    if (each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) launch.cooperative = each.value.cooperative != 0;
  }
  return launch;
}

NodeActivity::Kind kind_of_node(CUgraphNodeType type) {
  using enum NodeActivity::Kind;
  switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
    case CU_GRAPH_NODE_TYPE_MEMCPY:
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return op;
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      return instant;
    case CU_GRAPH_NODE_TYPE_HOST:
      return host_function;
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
      return memory_wait;
    default:
      return opaque;
  }
}

NodeActivity describe_node(CUgraphNode node, std::uint64_t id, bool uses_priorities) {
  CUgraphNodeType type{};
  if (!ask_driver<decltype(cuGraphNodeGetType)>("cuGraphNodeGetType", node, &type)) return {.node = id};
  NodeActivity described{.node = id, .kind = kind_of_node(type)};
  CUkernelNodeAttrValue value{};
  const auto has = [&](CUkernelNodeAttrID attribute) {
    return type == CU_GRAPH_NODE_TYPE_KERNEL && ask_driver<decltype(cuGraphKernelNodeGetAttribute)>(
                                                    "cuGraphKernelNodeGetAttribute", node, attribute, &value);
  };
  if (uses_priorities && has(CU_LAUNCH_ATTRIBUTE_PRIORITY)) described.priority = in_force(value.priority);
  described.cooperative = has(CU_LAUNCH_ATTRIBUTE_COOPERATIVE) && value.cooperative != 0;
  return described;
}

// Its nodes and edges, or nothing unless all of them can be told.
Activity describe_graph(CUgraph graph, const std::map<CUgraphNode, std::uint64_t>& ids,
                        bool uses_priorities) {
  const auto get_nodes = ask_driver<decltype(cuGraphGetNodes), CUgraph, CUgraphNode*, std::size_t*>;
  const auto get_edges = ask_driver<decltype(cuGraphGetEdges_v2), CUgraph, CUgraphNode*, CUgraphNode*,
                                    CUgraphEdgeData*, std::size_t*>;
  std::size_t nodes = 0;
  std::size_t edges = 0;
  if (!get_nodes("cuGraphGetNodes", graph, nullptr, &nodes) ||
      !get_edges("cuGraphGetEdges_v2", graph, nullptr, nullptr, nullptr, &edges))
    return {};
  std::vector<CUgraphNode> all(nodes);
  std::vector<CUgraphNode> from(edges);
  std::vector<CUgraphNode> to(edges);
  std::vector<CUgraphEdgeData> ports(edges);
  if (!get_nodes("cuGraphGetNodes", graph, all.data(), &nodes) ||
      (edges > 0 && !get_edges("cuGraphGetEdges_v2", graph, from.data(), to.data(), ports.data(), &edges)) ||
      !std::ranges::all_of(all, [&](CUgraphNode node) { return ids.contains(node); }))
    return {};
  Activity described;
  for (CUgraphNode node : all) described.nodes.push_back(describe_node(node, ids.at(node), uses_priorities));
  for (std::size_t i = 0; i < edges; ++i) described.edges.push_back({ids.at(from[i]), ids.at(to[i])});
  return described;
}

template <class Record>
void move_all(std::vector<Record>& from, std::vector<Record>& to) {
  to.insert(to.end(), from.begin(), from.end());
  from.clear();
}

}  // namespace

void CallWatcher::subscribe() {
  pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  const CuptiLibrary& cupti = CuptiLibrary::get();
  cupti.check(cupti.subscribe(&subscription_, on_callback, this), "subscribing");
}

void CallWatcher::start() const {
  const CuptiLibrary& cupti = CuptiLibrary::get();
  if (cupti.enable_callback == nullptr || cupti.stream_id == nullptr) return;
  // A call that CUPTI refuses to watch only goes unnoted.
  const auto watch = [&](CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    cupti.enable_callback(1, subscription_, domain, id);
  };
  for (const LinkCall& call : link_calls()) {
    watch(CUPTI_CB_DOMAIN_DRIVER_API, call.plain);
    if (call.per_thread != 0) watch(CUPTI_CB_DOMAIN_DRIVER_API, call.per_thread);
  }
  if (cupti.graph_node_id == nullptr) return;
  for (const CUpti_CallbackId id : other_calls) watch(CUPTI_CB_DOMAIN_DRIVER_API, id);
  watch(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
}

void CallWatcher::give_way() {
  std::unique_lock lock(mutex_);
  CUpti_SubscriberHandle held = std::exchange(subscription_, nullptr);
  lock.unlock();
  if (held != nullptr) CuptiLibrary::get().unsubscribe(held);
}

void CallWatcher::move_to(Activity& activity) {
  const std::scoped_lock lock(mutex_);
  move_all(noted_.links, activity.links);
  move_all(noted_.launches, activity.launches);
  move_all(noted_.nodes, activity.nodes);
  move_all(noted_.edges, activity.edges);
}

void CallWatcher::on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void* data) {
  if (is_forked) return;
  auto* watcher = static_cast<CallWatcher*>(self);
  try {
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
      watcher->on_call(id, *static_cast<const CUpti_CallbackData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && instance_ids != nullptr) {
      const auto* clone = static_cast<const CUpti_GraphData*>(
          static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
      if (std::uint64_t copy = 0; CuptiLibrary::get().graph_node_id(clone->node, &copy) == CUPTI_SUCCESS)
        instance_ids->try_emplace(clone->originalNode, copy);
    }
  } catch (const std::exception&) {
    return;  // out of memory: what goes unnoted is inferred, as it is for a trace from a profiler
  }
}

void CallWatcher::add(const LaunchActivity& launch) {
  if (!launch.priority && !launch.cooperative) return;
  const std::scoped_lock lock(mutex_);
  noted_.launches.push_back(launch);
}

void CallWatcher::on_instantiation(const CUpti_CallbackData& call, CUgraph graph, std::uint64_t flags) {
  static thread_local std::map<CUgraphNode, std::uint64_t> ids;
  instance_ids = call.callbackSite == CUPTI_API_ENTER ? &ids : nullptr;
  if (instance_ids != nullptr) return;
  const std::map<CUgraphNode, std::uint64_t> cloned = std::exchange(ids, {});
  if (!has_succeeded(call)) return;
  Activity described =
      describe_graph(graph, cloned, (flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY) != 0);
  const std::scoped_lock lock(mutex_);
  move_all(described.edges, noted_.edges);
  move_all(described.nodes, noted_.nodes);
}

// An event goes by the call that recorded it last, since its handle is used again.
void CallWatcher::on_link(const LinkCall& known, bool is_per_thread, const CUpti_CallbackData& call) {
  using enum LinkCall::Use;
  auto* const event = known.use == none ? nullptr : argument_at<CUevent>(call, known.event_offset);
  if (call.callbackSite == CUPTI_API_ENTER && (known.use == awaits || known.use == destroys)) {
    // Now, because another thread may record it again while this one waits.
    const std::scoped_lock lock(mutex_);
    const auto found = recorded_by_.find(event);
    *call.correlationData = found == recorded_by_.end() ? 0 : found->second;
    if (known.use == destroys) recorded_by_.erase(event);
  }
  if (!has_succeeded(call) || known.use == destroys) return;

  LinkActivity link{.correlation = call.correlationId};
  if (StreamKey key{.context = call.contextUid};
      known.stream_offset &&
      CuptiLibrary::get().stream_id(call.context, argument_at<CUstream>(call, *known.stream_offset),
                                    is_per_thread ? 1 : 0, &key.stream) == CUPTI_SUCCESS)
    link.stream = key;
  if (known.use == awaits && *call.correlationData != 0) link.event = *call.correlationData;
  const std::scoped_lock lock(mutex_);
  if (known.use == records) link.event = recorded_by_[event] = call.correlationId;
  noted_.links.push_back(link);
}

void CallWatcher::on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  for (const LinkCall& known : link_calls()) {
    if (id == known.plain || id == known.per_thread) on_link(known, id == known.per_thread, call);
  }
  if (id == CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiate_v2) {
    on_instantiation(call, arguments_of<cuGraphInstantiate_v2_params>(call).hGraph, 0);
  } else if (id == CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags) {
    const auto& given = arguments_of<cuGraphInstantiateWithFlags_params>(call);
    on_instantiation(call, given.hGraph, given.flags);
  } else if (id == CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams ||
             id == CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams_ptsz) {
    const auto& given = arguments_of<cuGraphInstantiateWithParams_params>(call);
    on_instantiation(call, given.hGraph,
                     given.instantiateParams == nullptr ? 0 : given.instantiateParams->flags);
  }
  // Only a call that has succeeded is known to have had valid arguments.
  if (!has_succeeded(call)) return;
  if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx || id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz) {
    add(attributes_of(*arguments_of<cuLaunchKernelEx_params>(call).config, call.correlationId));
  } else if (id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch ||
             id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz) {
    // A graph's branches run on streams of the driver's, but at the priority of the one it was launched into.
    int priority = 0;
    if (ask_driver<decltype(cuStreamGetPriority)>(
            "cuStreamGetPriority", arguments_of<cuGraphLaunch_params>(call).hStream, &priority))
      add({call.correlationId, static_cast<std::int8_t>(priority)});
  }
}

}  // namespace gpuwait
