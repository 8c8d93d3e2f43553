#include "trace/store/row_reader.hpp"
#include "trace/store/row_writer.hpp"
#include "trace/store/schema.hpp"
#include "trace/store/tables.hpp"

namespace gpuwait::file {
namespace {

// Lists each table's columns once, for a TableWriter and for a TableReader. Its rows are one of:
//   numbered  the rows of a Table, each after its id
//   listed    the elements of a vector
//   owned     a member of each row of a Table, optional or a vector, each after the id of that row
void for_each_plain_table(const auto& store, auto& trace) {
  store.numbered("devices", trace.devices,
                 [](auto columns, auto& device) { columns(device.ordinal, device.name, device.uuid); });
  store.owned("device_limits", trace.devices, &Device::limits, [](auto columns, auto& limits) {
    columns(limits.compute_major, limits.compute_minor, limits.sms, limits.threads_per_sm,
            limits.threads_per_block, limits.blocks_per_sm, limits.registers_per_sm,
            limits.registers_per_block, limits.shared_per_sm, limits.shared_per_block,
            limits.shared_per_block_opt_in, limits.shared_reserved_per_block, limits.memory);
  });
  store.owned("device_clocks", trace.devices, &Device::clock,
              [](auto columns, auto& clock) { columns(clock.tick, clock.error, clock.drift_ppm); });
  store.numbered("processes", trace.processes,
                 [](auto columns, auto& process) { columns(process.name, process.pid, process.mps); });
  store.numbered("streams", trace.streams, [](auto columns, auto& stream) {
    columns(stream.process, stream.device, stream.context, stream.name, stream.priority, stream.kind,
            Added{stream.number}, Added{stream.partition}, Added{stream.partition_sms});
  });

  store.numbered("points", trace.points, [](auto columns, auto& point) { columns(point.skipped); });
  store.owned("parameters", trace.points, &Point::parameters,
              [](auto columns, auto& parameter) { columns(parameter.name, parameter.value); });
  store.numbered("trials", trace.trials,
                 [](auto columns, auto& trial) { columns(trial.point, trial.alone); });
  store.owned("windows", trace.trials, &Trial::windows, [](auto columns, auto& window) { columns(window); });
  store.numbered("tasks", trace.tasks, [](auto columns, auto& task) {
    columns(task.trial, task.process, task.name, task.copy, task.release, task.span, task.alone,
            Added{task.outlasted});
  });
  store.listed("host_steps", trace.host_steps, [](auto columns, auto& step) {
    columns(step.job, step.step, step.call, Added{step.creates_context});
  });

  store.numbered("names", trace.names, [](auto columns, auto& name) { columns(name); });
  store.numbered("shapes", trace.shapes, [](auto columns, auto& shape) {
    columns(shape.grid[0], shape.grid[1], shape.grid[2], shape.block[0], shape.block[1], shape.block[2],
            shape.registers, shape.shared_memory, shape.carveout, Added{shape.cluster},
            Added{shape.cooperative});
  });
  store.listed("gaps", trace.gaps, [](auto columns, auto& gap) { columns(gap.op, gap.off); });
  store.listed("turns", trace.turns,
               [](auto columns, auto& turn) { columns(turn.device, turn.process, turn.context, turn.held); });
  store.numbered("calls", trace.calls, [](auto columns, auto& call) {
    columns(call.kind, call.name, call.process, call.thread, call.ran, call.stream, call.record,
            Added{call.whole_context});
  });
  store.listed("ranges", trace.ranges, [](auto columns, auto& range) {
    columns(range.name, range.process, range.thread, range.open);
  });
  if (!has_table(store.file.database, "frames")) return;
  store.listed("frames", trace.frames, [](auto columns, auto& frame) {
    columns(frame.kind, frame.name, frame.process, frame.thread, frame.ran);
  });
  if (!has_table(store.file.database, "node_edges")) return;
  store.listed("node_edges", trace.node_edges,
               [](auto columns, auto& edge) { columns(edge.op, edge.after, edge.through); });
  store.listed("page_faults", trace.page_faults,
               [](auto columns, auto& fault) { columns(fault.device, fault.process, fault.served); });
  store.listed("sm_clocks", trace.sm_clocks, [](auto columns, auto& clock) {
    columns(clock.device, clock.since, clock.megahertz, clock.throttle);
  });
  if (!has_table(store.file.database, "samples")) return;
  store.owned("launch_overheads", trace.processes, &Process::launch_overhead,
              [](auto columns, auto& overhead) { columns(overhead); });
  store.numbered("code", trace.code,
                 [](auto columns, auto& code) { columns(code.function, code.file, code.line, code.module); });
  store.numbered("stacks", trace.stacks,
                 [](auto columns, auto& stack) { columns(stack.caller, stack.code); });
  store.listed("samples", trace.samples, [](auto columns, auto& sample) {
    columns(sample.process, sample.thread, sample.seen, sample.state, sample.system_call, sample.stack,
            sample.holder, sample.holder_stack, sample.collects);
  });
  store.listed("core_waits", trace.core_waits, [](auto columns, auto& wait) {
    columns(wait.process, wait.thread, wait.ended_in, wait.length, wait.by_quota);
  });
  if (!has_table(store.file.database, "ranks")) return;
  store.owned("ranks", trace.processes, &Process::rank,
              [](auto columns, auto& rank) { columns(rank.number, rank.world_size); });
  store.listed("messages", trace.messages, [](auto columns, auto& message) {
    columns(message.op, message.kind, message.group, message.group_size, message.peer, message.sequence,
            message.bytes);
  });
}

struct TableWriter {
  OpenFile& file;

  void numbered(const char* name, const auto& table, auto describe) const {
    RowWriter rows(file, name);
    for (const auto& row : table)
      describe([&](const auto&... values) { rows.add(table.id_of(row), values...); }, row);
  }

  void listed(const char* name, const auto& list, auto describe) const {
    RowWriter rows(file, name);
    for (const auto& row : list) describe([&](const auto&... values) { rows.add(values...); }, row);
  }

  void owned(const char* name, const auto& owners, auto member, auto describe) const {
    RowWriter rows(file, name);
    for (const auto& owner : owners) {
      const auto columns = [&](const auto&... values) { rows.add(owners.id_of(owner), values...); };
      if constexpr (requires { (owner.*member).has_value(); }) {
        if (owner.*member) describe(columns, *(owner.*member));
      } else {
        for (const auto& row : owner.*member) describe(columns, row);
      }
    }
  }
};

struct TableReader {
  OpenFile& file;

  static auto columns_of(RowReader& row) {
    return [&row](auto&&... fields) { row.read(fields...); };
  }

  void numbered(const char* name, auto& table, auto describe) const {
    for (RowReader row(file, name); row.next();) describe(columns_of(row), row.added_to(table));
  }

  void listed(const char* name, auto& list, auto describe) const {
    for (RowReader row(file, name); row.next();) describe(columns_of(row), list.emplace_back());
  }

  void owned(const char* name, auto& owners, auto member, auto describe) const {
    for (RowReader row(file, name); row.next();) {
      auto& place = row.named_in(owners).*member;
      if constexpr (requires { place.has_value(); }) {
        describe(columns_of(row), place.emplace());
      } else {
        describe(columns_of(row), place.emplace_back());
      }
    }
  }
};

}  // namespace

void write_plain_tables(OpenFile& file, const Trace& trace) {
  for_each_plain_table(TableWriter{file}, trace);
}

void read_plain_tables(OpenFile& file, Trace& trace) { for_each_plain_table(TableReader{file}, trace); }

}  // namespace gpuwait::file
