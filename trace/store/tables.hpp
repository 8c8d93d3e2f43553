#pragma once

#include <SQLiteCpp/Database.h>

#include <string>
#include <string_view>

#include "os/time.hpp"
#include "trace/invariants.hpp"
#include "trace/question.hpp"
#include "trace/store/checksums.hpp"
#include "trace/trace.hpp"

namespace gpuwait::file {

// Each group of tables has a file, with its writer beside its reader. Writers need a trace that passed
// check_invariants. Readers check only what they need themselves, and leave the rest to it.

void write_provenance(OpenFile& file, const Trace& trace);
void read_provenance(OpenFile& file, Trace& trace);

// The tables whose columns are the members of a record.
void write_plain_tables(OpenFile& file, const Trace& trace);
void read_plain_tables(OpenFile& file, Trace& trace);

// Jobs, ops and blocks. There are many, so their times are stored as differences.
void write_packed_tables(OpenFile& file, const Trace& trace);
void read_packed_tables(OpenFile& file, Trace& trace);

// Fills in the facts that format version 1 held only as names. The trace must have passed check_invariants.
void migrate_version_1(Trace& trace);

std::string encode_question(const Question& question);

// Throws Defect.
Question decode_question(std::string_view json);

// Undoes `delta = time - base` for a delta from an untrusted file. The result is within the time limit, so it
// can be the next base.
inline Time after(Time base, Nanos delta) {
  if (delta < Time{-time_limit} - base || delta > Time{time_limit} - base) {
    throw Defect("a time is out of range");
  }
  return base + delta;
}

}  // namespace gpuwait::file
