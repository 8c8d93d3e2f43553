#include <bit>

#include "trace/invariants.hpp"
#include "trace/store/row_reader.hpp"
#include "trace/store/row_writer.hpp"
#include "trace/store/tables.hpp"

namespace gpuwait::file {
namespace {

void write_list(RowWriter rows, const std::vector<std::string>& list) {
  for (const std::string& text : list) rows.add(text);
}

void read_list(RowReader rows, std::vector<std::string>& list) {
  while (rows.next()) rows.read(list.emplace_back());
}

template <class Map>
void write_map(RowWriter rows, const Map& map) {
  for (const auto& [name, value] : map) rows.add(name, value);
}

template <class Map>
void read_map(RowReader rows, Map& map) {
  while (rows.next()) {
    std::string name;
    rows.read(name);
    if (map.contains(name)) rows.fail("is there twice");
    rows.read(map[name]);
  }
}

}  // namespace

void write_provenance(const SQLite::Database& database, const Trace& trace) {
  const Provenance& provenance = trace.provenance;
  RowWriter(database, "recording")
      .add(provenance.recorded_at, provenance.collector, provenance.partial, encode_question(trace.question),
           provenance.host);
  if (const auto& origin = provenance.origin)
    RowWriter(database, "origin").add(origin->clock, origin->zero.count());
  write_list({database, "evidence"}, {provenance.evidence.begin(), provenance.evidence.end()});
  if (const auto& scenario = provenance.scenario) {
    RowWriter(database, "scenario")
        .add(scenario->name, scenario->text, std::bit_cast<std::int64_t>(scenario->seed));
    write_list({database, "overrides"}, scenario->overrides);
  }
  write_map({database, "versions"}, provenance.versions);
  write_list({database, "notes"}, provenance.notes);
  write_map({database, "counters"}, trace.counters);
}

void read_provenance(const SQLite::Database& database, Trace& trace) {
  Provenance& provenance = trace.provenance;
  RowReader recording(database, "recording");
  if (!recording.next()) throw Defect("table recording is empty");
  std::string question;
  recording.read(provenance.recorded_at, provenance.collector, provenance.partial, question, provenance.host);
  trace.question = decode_question(question);

  if (RowReader row(database, "origin"); row.next()) {
    Origin& origin = provenance.origin.emplace();
    Nanos::rep zero = 0;
    row.read(origin.clock, zero);
    if (zero < 0) row.fail("is negative");
    origin.zero = Nanos(zero);
  }
  std::vector<std::string> evidence;
  read_list({database, "evidence"}, evidence);
  provenance.evidence = {evidence.begin(), evidence.end()};

  if (RowReader row(database, "scenario"); row.next()) {
    ScenarioSource& scenario = provenance.scenario.emplace();
    std::int64_t seed = 0;
    row.read(scenario.name, scenario.text, seed);
    scenario.seed = std::bit_cast<std::uint64_t>(seed);
    read_list({database, "overrides"}, scenario.overrides);
  }
  read_map({database, "versions"}, provenance.versions);
  read_list({database, "notes"}, provenance.notes);
  read_map({database, "counters"}, trace.counters);
}

}  // namespace gpuwait::file
