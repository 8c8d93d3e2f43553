// What timeline_json.cpp wrote, as rows of lanes of bars. Times are nanoseconds on the trace's clock.
// A bar has a `start`, an `end`, a `colour` and a `label`; one that can be selected also has a `kind`.

const outsideJobs = { reason: "thread in no job", colour: palette.gpu.idle };
const hostColours = { ranges: "#a9c4e8", code: "#c5b3e6", framework: "#9fd3cd", CUDA: "#6b7785" };
// Most threads sleep most of the time, and that should not catch the eye.
const stallColours = { ...palette.reasons, blocked: palette.gpu.idle };

function eachRecord(table, read) {
  let start = 0;
  for (const [since, length, ...fields] of table) read({ start: (start += since), end: start + length }, ...fields);
}

class TimelineModel {
  static mostOpLanes = 8;

  constructor(data, jobs) {
    Object.assign(this, { jobs, trace: data.trace, menu: data.menu, rows: data.rows, ops: new Map(), leftOut: [] });
    const lists = data.lists.map((list) => list.map((at) => data.texts[at]));
    const rows = new Map(data.rows.map((row) => [row.id, Object.assign(row, { bars: [], busy: [], jobs: new Set() })]));
    const threads = jobs?.sets.flatMap((set) => set.threads) ?? [];
    for (const thread of threads) thread.path = [];

    eachRecord(data.ops, (when, ...fields) => this.readOp(when, fields, rows, lists));
    eachRecord(data.host, (when, id, name) => {
      const [row, label] = [rows.get(id), data.texts[name]];
      const reason = row.shows === "stalls" ? label : undefined;
      row.bars.push({ ...when, kind: "host", row, label, reason, colour: stallColours[reason] ?? hostColours[row.shows] });
    });
    eachRecord(data.path, (when, id, texts, op, stack, awaited) => {
      const [job, [reason, cause, where]] = [jobs.byId.get(id), lists[texts]];
      job?.thread.path.push({
        ...when, kind: "segment", job, reason, cause, where, op: this.ops.get(op), stack: lists[stack],
        awaited: jobs.byId.get(awaited), colour: palette.reasons[reason], label: reason,
      });
    });
    eachRecord(data.gaps, (when, id, next, job, stack, ...times) => {
      const parts = inGroupsOf(2, times).map(([texts, time]) => ({ reason: lists[texts][0], where: lists[texts][2], time }));
      const { reason, colour = palette.reasons[reason] } = job < 0 ? outsideJobs : parts[0];
      const row = rows.get(id);
      row.bars.push({
        ...when, kind: "gap", row, parts, reason, colour, label: reason, next: this.ops.get(next), job: jobs?.byId.get(job), stack: lists[stack],
      });
    });
    eachRecord(data.busy, (when, id, idle) =>
      rows.get(id).busy.push({ ...when, colour: palette.gpu.computes, density: 1 - idle / (when.end - when.start) }));
    eachRecord(data.leftOut, (when) => this.leftOut.push(when));

    for (const row of this.rows) {
      row.lanes = this.lanesOf(row);
      for (const bar of row.bars) if (bar.job) row.jobs.add(bar.job);
    }
    for (const thread of threads) thread.rows = this.rowsOfJobs(thread);
    // A thread's ranges and calls can begin long before the GPU is used.
    const lanes = [...this.rows.filter((row) => row.kind !== "thread"), ...threads.flatMap((thread) => thread.rows)].flatMap((row) => row.lanes);
    this.start = lanes.reduce((least, lane) => Math.min(least, lane.start), this.leftOut[0]?.start ?? Infinity);
    this.end = lanes.reduce((most, lane) => Math.max(most, lane.end), this.leftOut.at(-1)?.end ?? -Infinity);
  }

  readOp(when, [id, row, texts, job, waitCount, launchRow, launchedBefore, launchLength, ...waits], rows, lists) {
    const [label, name, point, call] = lists[texts];
    const op = { ...when, kind: "op", id, label, name, point, waitCount, row: rows.get(row), job: this.jobs?.byId.get(job), colour: palette.running };
    op.waits = inGroupsOf(5, waits).map(([waitTexts, before, length, uncounted, blocker]) => {
      const [phase, cause, confidence, why, root, remedy, pool] = lists[waitTexts];
      // A negative length is the sum of many short waits, which are not drawn.
      const [start, total] = [op.start - before, Math.abs(length)];
      return { start, end: start + Math.max(length, 0), total, counted: total - uncounted, phase, cause, confidence, why, root, remedy, blocker, pool };
    });
    this.ops.set(id, op);
    op.row.bars.push(op);
    if (launchRow < 0) return;
    const [start, { bars }] = [op.start - launchedBefore, rows.get(launchRow)];
    // A graph's nodes share one call.
    if (bars.at(-1)?.start !== start) bars.push({ start, end: start + launchLength, kind: "launch", op, label: call, colour: "#a9b1ba" });
  }

  lanesOf(row) {
    if (row.kind === "thread") return [new Lane(row.bars, { height: 15, shows: row.shows })];
    if (row.kind === "gpu") {
      return [new Lane(row.busy, { height: 9, shows: "busy", isPlain: true }), new Lane(row.bars, { height: 16, shows: "idle", isStacked: true })];
    }
    // A graph's ops can run side by side in one stream.
    const [sides, waits] = [[], []];
    let previousStart = -Infinity;
    for (const op of row.bars) {
      let side = sides.find((each) => each.ops.at(-1).end <= (op.start + op.end) / 2);
      if (!side && sides.length < TimelineModel.mostOpLanes) sides.push(side = { ops: [], stops: [] });
      side ??= sides[op.id % sides.length];
      side.ops.push(op);
      op.waitBars = op.waits.filter((wait) => wait.end > wait.start).map((wait) => {
        // The ops of a queue wait all at once, so each is shown from when it is next in line.
        const start = wait.cause === "stream_order" ? Math.min(Math.max(wait.start, previousStart), wait.end) : wait.start;
        const bar = { start, end: wait.end, kind: "wait", op, wait, label: wait.cause, colour: palette.causes[wait.cause] };
        (wait.phase === "running" ? side.stops : waits).push(bar);
        return bar;
      });
      previousStart = op.start;
    }
    return [new Lane(waits, { height: 14, shows: "waits" }), ...sides.flatMap(({ ops, stops }) =>
      [new Lane(ops, { height: 18, shows: "ops", marksAll: true }), new Lane(stops, { height: 18, isOverlay: true })])];
  }

  rowsOfJobs({ jobs, path, rank }) {
    const bars = jobs.map((job) =>
      job.bar = { start: job.start, end: job.end, kind: "job", job, label: `job ${job.id}: ${formatTime(job.time)}`, colour: "#d3dae2" });
    const lanes = [new Lane(bars, { height: 16, shows: "jobs" }), new Lane(path, { height: 26, shows: "path", isStacked: true })];
    return [{ kind: "jobs", group: "", label: (rank === null ? "" : `rank ${rank}: `) + jobs[0].set.title, lanes }];
  }

  // Those that the page holds, of one wait's cause or of all.
  blockersOf(op, cause) {
    const waits = op?.waits.filter((wait) => !cause || wait.cause === cause) ?? [];
    return [...new Set(waits.map((wait) => this.ops.get(wait.blocker)).filter(Boolean))];
  }

  // The address's fields for a bar.
  fieldsOf(bar) {
    switch (bar?.kind) {
      case "op": return { op: bar.id };
      case "wait": return { op: bar.op.id, wait: bar.wait.start };
      case "launch": return { op: bar.op.id };
      case "job": return { job: bar.job.id };
      case "segment": return { job: bar.job.id, path: bar.start };
      case "gap": return { gap: bar.start, gpu: bar.row.gpu };
      case "host": return { row: bar.row.id, bar: bar.start };
      default: return {};
    }
  }

  // The bar that the fields name, if the page holds it.
  barOf(fields) {
    const startingAt = (bars, time) => bars?.find((bar) => bar.start === time && bar.kind !== "launch");
    if ("op" in fields) return this.ops.get(fields.op);
    if ("gap" in fields) return startingAt(this.rows.find((row) => row.gpu === (fields.gpu ?? 0))?.bars, fields.gap);
    if ("bar" in fields) return startingAt(this.rows.find((row) => row.id === fields.row)?.bars, fields.bar);
    const job = this.jobs?.byId.get(fields.job);
    return job?.thread.path.find((segment) => segment.job === job && segment.start === fields.path);
  }
}

