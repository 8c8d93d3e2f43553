#pragma once

#include <cupti_callbacks.h>

#include <optional>
#include <span>

namespace gpuwait {

// A call of the driver that acts on a stream or an event, with where those lie among its arguments.
struct LinkCall {
  enum class Use : std::uint8_t { none, records, awaits, destroys };

  CUpti_CallbackId plain;
  CUpti_CallbackId per_thread;  // in which the null stream is the thread's own; 0 if there is none
  std::optional<std::size_t> stream_offset;
  Use use = Use::none;  // of its event
  std::size_t event_offset = 0;
};

std::span<const LinkCall> link_calls();

}  // namespace gpuwait
