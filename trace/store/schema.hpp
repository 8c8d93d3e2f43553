#pragma once

#include <SQLiteCpp/Database.h>

#include <cstdint>

namespace gpuwait::file {

inline constexpr std::int32_t application_id = 0x47505557;  // "GPUW"
inline constexpr std::int32_t format_version = 2;

// Makes an empty database a .gpuwait file with no rows.
void create_schema(SQLite::Database& database);

int version_of(const SQLite::Database& database);

}  // namespace gpuwait::file
