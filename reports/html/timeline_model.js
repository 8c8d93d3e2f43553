// What timeline_section.cpp wrote, as ops in rows. Times are nanoseconds on the trace's clock.

function readOp(fields, texts) {
  const [id, label, name, stream, process, streamLabel, point, start, length, waitCount, waits] = fields;
  const op = {
    id, stream, start, waitCount, end: start + length, label: texts[label], name: texts[name],
    process: texts[process], streamLabel: texts[streamLabel], point: texts[point],
  };
  op.waits = waits.map(([phase, cause, confidence, offset, duration, blocker, why, root, remedy]) => ({
    blocker, start: start + offset, end: start + offset + duration, phase: texts[phase], cause: texts[cause],
    confidence: texts[confidence], why: texts[why], root: texts[root], remedy: texts[remedy],
  }));
  op.from = Math.min(start, ...op.waits.map((wait) => wait.start));
  return op;
}

// A row for each stream, and more where its ops run side by side, as a graph's can.
function rowsOf(ops) {
  const streams = new Map();
  for (const op of [...ops].sort((a, b) => a.stream - b.stream || a.start - b.start)) {
    if (!streams.has(op.stream)) streams.set(op.stream, []);
    const rows = streams.get(op.stream);
    op.row = rows.find((row) => row.end <= (op.start + op.end) / 2);
    if (!op.row) rows.push(op.row = { ops: [], process: op.process, label: op.streamLabel, from: op.from, end: op.end });
    op.row.ops.push(op);
    op.row.from = Math.min(op.row.from, op.from);
    op.row.end = Math.max(op.row.end, op.end);
  }
  return [...streams.values()].flat().sort((a, b) => a.process.localeCompare(b.process, "en", { numeric: true }));
}

function readTimeline(data) {
  const ops = new Map(data.ops.map((fields) => [fields[0], readOp(fields, data.texts)]));
  const rows = rowsOf(ops.values());
  const leftOut = [];
  for (let at = 0; at < data.leftOut.length; at += 2) leftOut.push({ start: data.leftOut[at], end: data.leftOut[at + 1] });
  return {
    ops, rows, leftOut,
    marks: data.marks.map(([id, cause, start, end]) => ({ op: ops.get(id), cause, start, end })),
    start: rows.reduce((least, row) => Math.min(least, row.from), leftOut[0]?.start ?? Infinity),
    end: rows.reduce((most, row) => Math.max(most, row.end), leftOut.at(-1)?.end ?? -Infinity),
    // Those that the page holds.
    blockersOf: (op) => new Set(op?.waits.map((wait) => ops.get(wait.blocker)).filter(Boolean)),
  };
}

