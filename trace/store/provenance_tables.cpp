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

void write_provenance(OpenFile& file, const Trace& trace) {
  const Provenance& provenance = trace.provenance;
  RowWriter(file, "recording")
      .add(provenance.recorded_at, provenance.collector, provenance.partial, encode_question(trace.question),
           provenance.host);
  if (const auto& origin = provenance.origin)
    RowWriter(file, "origin").add(origin->clock, origin->zero.count());
  write_list({file, "evidence"}, {provenance.evidence.begin(), provenance.evidence.end()});
  if (const auto& scenario = provenance.scenario) {
    RowWriter(file, "scenario")
        .add(scenario->name, scenario->text, std::bit_cast<std::int64_t>(scenario->seed));
    write_list({file, "overrides"}, scenario->overrides);
  }
  write_map({file, "versions"}, provenance.versions);
  write_list({file, "notes"}, provenance.notes);
  write_map({file, "counters"}, trace.counters);
}

void read_provenance(OpenFile& file, Trace& trace) {
  Provenance& provenance = trace.provenance;
  RowReader recording(file, "recording");
  if (!recording.next()) throw Defect("table recording is empty");
  std::string question;
  recording.read(provenance.recorded_at, provenance.collector, provenance.partial, question, provenance.host);
  trace.question = decode_question(question);

  if (RowReader row(file, "origin"); row.next()) {
    Origin& origin = provenance.origin.emplace();
    Nanos::rep zero = 0;
    row.read(origin.clock, zero);
    if (zero < 0) row.fail("is negative");
    origin.zero = Nanos(zero);
  }
  std::vector<std::string> evidence;
  read_list({file, "evidence"}, evidence);
  provenance.evidence = {evidence.begin(), evidence.end()};

  if (RowReader row(file, "scenario"); row.next()) {
    ScenarioSource& scenario = provenance.scenario.emplace();
    std::int64_t seed = 0;
    row.read(scenario.name, scenario.text, seed);
    scenario.seed = std::bit_cast<std::uint64_t>(seed);
    read_list({file, "overrides"}, scenario.overrides);
  }
  read_map({file, "versions"}, provenance.versions);
  read_list({file, "notes"}, provenance.notes);
  read_map({file, "counters"}, trace.counters);
}

}  // namespace gpuwait::file
