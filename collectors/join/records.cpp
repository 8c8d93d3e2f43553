#include "collectors/join/records.hpp"

#include "trace/call_names.hpp"

namespace gpuwait::joining {

const Api* Records::api(std::string_view name) {
  if (const auto found = apis.find(name); found != apis.end()) return &found->second;
  const bool launches = is_launch_call(name);
  const bool launches_graph = verb_of_call(name) == "GraphLaunch";
  Api api{.name = std::string(plain_call_name(name)),
          .kind = kind_of_call(name),
          .launches = launches,
          .launches_kernels = launches_graph || (launches && verb_of_call(name).starts_with("Launch")),
          .launches_graph = launches_graph,
          .cooperative = is_cooperative_launch(name),
          .whole_context = is_for_whole_context(name),
          .begins_capture = begins_capture(name),
          .ends_capture = ends_capture(name)};
  return &apis.emplace(name, std::move(api)).first->second;
}

StreamId Records::place_id(const Place& place) {
  const auto [entry, is_new] = place_ids_.try_emplace(place);
  if (is_new) entry->second = places.add(place);
  return entry->second;
}

}  // namespace gpuwait::joining
