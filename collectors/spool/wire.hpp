#pragma once

// Messages as bytes. Both ends are the same program on the same machine, so plain data travels as it lies in
// memory. Any other struct lists its members in `static auto fields(auto& self)`.

#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>

#include "text/error.hpp"

namespace gpuwait::wire {

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;
template <class T>
concept Sequence = requires(T value) { value.resize(0); };
template <class T>
concept Variant = requires(T value) { value.valueless_by_exception(); };

template <class T>
void write(std::string& out, const T& value) {
  if constexpr (Plain<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (Sequence<T>) {
    write(out, value.size());
    for (const auto& element : value) write(out, element);
  } else if constexpr (Variant<T>) {
    write(out, value.index());
    std::visit([&](const auto& held) { write(out, held); }, value);
  } else {
    std::apply([&](const auto&... member) { (write(out, member), ...); }, T::fields(value));
  }
}

inline void need(bool holds) {
  if (!holds) throw RunError("a message between gpuwait's processes is damaged");
}

template <class T>
void read(std::string_view& in, T& value) {
  if constexpr (Plain<T>) {
    need(in.size() >= sizeof value);
    std::memcpy(static_cast<void*>(&value), in.data(), sizeof value);
    in.remove_prefix(sizeof value);
  } else if constexpr (Sequence<T>) {
    std::size_t size = 0;
    read(in, size);
    need(size <= in.size());
    value.resize(size);
    for (auto& element : value) read(in, element);
  } else if constexpr (Variant<T>) {
    std::size_t index = 0;
    read(in, index);
    need(index < std::variant_size_v<T>);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((I == index ? read(in, value.template emplace<I>()) : void()), ...);
    }(std::make_index_sequence<std::variant_size_v<T>>{});
  } else {
    std::apply([&](auto&... member) { (read(in, member), ...); }, T::fields(value));
  }
}

}  // namespace gpuwait::wire
