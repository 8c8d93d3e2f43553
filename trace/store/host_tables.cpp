#include "trace/store/row_reader.hpp"
#include "trace/store/row_writer.hpp"
#include "trace/store/tables.hpp"

namespace gpuwait::file {

void write_host(const SQLite::Database& database, const Trace& trace) {
  RowWriter calls(database, "calls");
  for (const Call& call : trace.calls) {
    calls.add(trace.calls.id_of(call), call.kind, call.name, call.process, call.thread, call.ran, call.stream,
              call.record);
  }
  RowWriter ranges(database, "ranges");
  for (const Range& range : trace.ranges) ranges.add(range.name, range.process, range.thread, range.open);
}

void read_host(const SQLite::Database& database, Trace& trace) {
  for (RowReader row(database, "calls"); row.next();) {
    Call& call = row.added_to(trace.calls);
    row.read(call.kind, call.name, call.process, call.thread, call.ran, call.stream, call.record);
  }
  for (RowReader row(database, "ranges"); row.next();) {
    Range& range = trace.ranges.emplace_back();
    row.read(range.name, range.process, range.thread, range.open);
  }
}

}  // namespace gpuwait::file
