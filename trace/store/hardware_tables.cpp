#include "trace/store/row_reader.hpp"
#include "trace/store/row_writer.hpp"
#include "trace/store/tables.hpp"

namespace gpuwait::file {

void write_hardware(const SQLite::Database& database, const Trace& trace) {
  RowWriter devices(database, "devices");
  RowWriter device_limits(database, "device_limits");
  RowWriter device_clocks(database, "device_clocks");
  for (const Device& device : trace.devices) {
    const DeviceId id = trace.devices.id_of(device);
    devices.add(id, device.ordinal, device.name, device.uuid);
    if (const auto& limits = device.limits) {
      device_limits.add(id, limits->compute_major, limits->compute_minor, limits->sms, limits->threads_per_sm,
                        limits->threads_per_block, limits->blocks_per_sm, limits->registers_per_sm,
                        limits->registers_per_block, limits->shared_per_sm, limits->shared_per_block,
                        limits->shared_per_block_opt_in, limits->shared_reserved_per_block, limits->memory);
    }
    if (const auto& clock = device.clock) device_clocks.add(id, clock->tick, clock->error, clock->drift_ppm);
  }

  RowWriter processes(database, "processes");
  for (const Process& process : trace.processes) {
    processes.add(trace.processes.id_of(process), process.name, process.pid, process.mps);
  }

  RowWriter streams(database, "streams");
  for (const Stream& stream : trace.streams) {
    streams.add(trace.streams.id_of(stream), stream.process, stream.device, stream.context, stream.name,
                stream.priority, stream.kind, stream.number);
  }
}

void read_hardware(const SQLite::Database& database, Trace& trace) {
  for (RowReader row(database, "devices"); row.next();) {
    Device& device = row.added_to(trace.devices);
    row.read(device.ordinal, device.name, device.uuid);
  }
  for (RowReader row(database, "device_limits"); row.next();) {
    DeviceLimits& limits = row.named_in(trace.devices).limits.emplace();
    row.read(limits.compute_major, limits.compute_minor, limits.sms, limits.threads_per_sm,
             limits.threads_per_block, limits.blocks_per_sm, limits.registers_per_sm,
             limits.registers_per_block, limits.shared_per_sm, limits.shared_per_block,
             limits.shared_per_block_opt_in, limits.shared_reserved_per_block, limits.memory);
  }
  for (RowReader row(database, "device_clocks"); row.next();) {
    ClockQuality& clock = row.named_in(trace.devices).clock.emplace();
    row.read(clock.tick, clock.error, clock.drift_ppm);
  }
  for (RowReader row(database, "processes"); row.next();) {
    Process& process = row.added_to(trace.processes);
    row.read(process.name, process.pid, process.mps);
  }
  for (RowReader row(database, "streams"); row.next();) {
    Stream& stream = row.added_to(trace.streams);
    row.read(stream.process, stream.device, stream.context, stream.name, stream.priority, stream.kind);
    row.read_since(2, stream.number);
  }
}

}  // namespace gpuwait::file
