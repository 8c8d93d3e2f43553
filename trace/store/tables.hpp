#pragma once

#include <SQLiteCpp/Database.h>

#include "trace/trace.hpp"

// Each group of tables has a file, with its writer beside its reader. Writers need a trace that passed
// check_invariants. Readers check only what they need themselves, and leave the rest to it.
namespace gpuwait::file {

void write_provenance(const SQLite::Database& database, const Trace& trace);
void read_provenance(const SQLite::Database& database, Trace& trace);

void write_hardware(const SQLite::Database& database, const Trace& trace);
void read_hardware(const SQLite::Database& database, Trace& trace);

void write_jobs(const SQLite::Database& database, const Trace& trace);
void read_jobs(const SQLite::Database& database, Trace& trace);

void write_ops(const SQLite::Database& database, const Trace& trace);
// After read_jobs: an op's times count from its job's release.
void read_ops(const SQLite::Database& database, Trace& trace);

void write_host(const SQLite::Database& database, const Trace& trace);
void read_host(const SQLite::Database& database, Trace& trace);

// Fills in the facts that format version 1 held only as names. The trace must have passed check_invariants.
void migrate_version_1(Trace& trace);

}  // namespace gpuwait::file
