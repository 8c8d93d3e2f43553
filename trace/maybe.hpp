#pragma once

#include <compare>
#include <limits>
#include <memory>
#include <optional>
#include <type_traits>

#include "os/time.hpp"

namespace gpuwait {

// The value that stands for "absent". No valid trace holds it.
template <class T>
inline constexpr T absent_as =
    std::is_signed_v<T> ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
template <class Id>
  requires std::is_enum_v<Id>
inline constexpr Id absent_as<Id>{absent_as<std::underlying_type_t<Id>>};
template <>
inline constexpr Nanos absent_as<Nanos> = Nanos::min();
template <>
inline constexpr Interval absent_as<Interval>{Time::min(), Time::min()};

// A std::optional that takes no more room than its value, for what a trace has millions of.
template <class T>
class Maybe {
 public:
  Maybe() = default;
  Maybe(std::nullopt_t /*absent*/) {}
  Maybe(const T& value) : value_(value) {}
  template <std::convertible_to<T> From>
  Maybe(const std::optional<From>& value) : value_(value ? T(*value) : absent_as<T>) {}

  template <class To>
    requires std::convertible_to<T, To>
  operator std::optional<To>() const {
    return has_value() ? std::optional<To>(value_) : std::nullopt;
  }

  [[nodiscard]] bool has_value() const { return value_ != absent_as<T>; }
  explicit operator bool() const { return has_value(); }
  T& operator*() { return value_; }
  const T& operator*() const { return value_; }
  T* operator->() { return &value_; }
  const T* operator->() const { return &value_; }
  [[nodiscard]] const T& value() const {
    if (!has_value()) throw std::bad_optional_access();
    return value_;
  }
  [[nodiscard]] T value_or(const T& other) const { return has_value() ? value_ : other; }
  [[nodiscard]] std::optional<T> optional() const { return *this; }
  void reset() { value_ = absent_as<T>; }

  bool operator==(const Maybe&) const = default;
  std::strong_ordering operator<=>(const Maybe& other) const
    requires std::three_way_comparable<T>
  {
    return optional() <=> other.optional();
  }
  // Without these, std::optional's own operators would take an absent Maybe for a value.
  friend bool operator==(const Maybe& a, const std::optional<T>& b) { return a.optional() == b; }
  friend bool operator==(const std::optional<T>& a, const Maybe& b) { return a == b.optional(); }
  friend bool operator==(const Maybe& a, const T& b) { return a.optional() == b; }
  friend bool operator==(const Maybe& a, std::nullopt_t /*absent*/) { return !a; }

 private:
  T value_ = absent_as<T>;
};

// An optional value that takes only a pointer's room where it is absent, as it mostly is.
template <class T>
class Boxed {
 public:
  Boxed() = default;
  Boxed(const T& value) : value_(std::make_unique<T>(value)) {}
  Boxed(const Boxed& other) : value_(other ? std::make_unique<T>(*other) : nullptr) {}
  Boxed(Boxed&&) noexcept = default;
  Boxed& operator=(const Boxed& other) {
    if (this != &other) *this = Boxed(other);
    return *this;
  }
  Boxed& operator=(Boxed&&) noexcept = default;
  ~Boxed() = default;

  explicit operator bool() const { return static_cast<bool>(value_); }
  const T& operator*() const { return *value_; }
  T* operator->() { return value_.get(); }
  const T* operator->() const { return value_.get(); }
  void reset() { value_.reset(); }

  bool operator==(const Boxed& other) const {
    return *this && other ? **this == *other : value_ == other.value_;
  }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace gpuwait
