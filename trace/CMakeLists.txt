gpuwait_layer(trace SOURCES . store PUBLIC gpuwait_os PRIVATE SQLiteCpp nlohmann_json::nlohmann_json ZLIB::ZLIB)
