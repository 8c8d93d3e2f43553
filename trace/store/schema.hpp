#pragma once

#include <SQLiteCpp/Database.h>

#include <cstdint>
#include <string_view>

namespace gpuwait::file {

inline constexpr std::int32_t application_id = 0x47505557;  // "GPUW"
inline constexpr std::int32_t format_version = 2;

// Marks a last column that an older file lacks. Reading such a file leaves the field as it is.
template <class Field>
struct Added {
  Field& field;
};
template <class Field>
Added(Field&) -> Added<Field>;

// Makes an empty database a .gpuwait file with no rows.
void create_schema(SQLite::Database& database);

int version_of(const SQLite::Database& database);

// A field of an SQLite database's header, or as much of it as there is.
std::uint64_t header_field(std::string_view head, std::size_t offset, std::size_t length);

}  // namespace gpuwait::file
