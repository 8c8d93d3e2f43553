// Why the selected op waited, in words.

// Its waits with the same cause and blocker, added up: first those that held it at `time`, then the longest.
function pooledWaits(op, time) {
  const pools = new Map();
  for (const wait of op.waits) {
    const key = JSON.stringify([wait.phase, wait.cause, wait.blocker, wait.root]);
    if (!pools.has(key)) pools.set(key, { ...wait, total: 0, leads: false });
    const pool = pools.get(key);
    pool.total += wait.end - wait.start;
    pool.leads ||= wait.start <= time && time < wait.end;
  }
  return [...pools.values()].sort((a, b) => b.leads - a.leads || b.total - a.total);
}

function waitRow(wait, model, goTo) {
  const blocker = model.ops.get(wait.blocker);
  let behind = wait.blocker === null ? "" : `op ${wait.blocker}, left out`;
  if (blocker) behind = html("button", { class: "link", click: () => goTo(blocker) }, `op ${blocker.id}`);
  const root = wait.root ? `. The blocker was itself held: ${wait.root}` : "";
  return html("tr", {},
    html("td", {}, formatTime(wait.total)),
    html("td", {}, swatch(palette.causes[wait.cause], wait.cause)),
    html("td", { class: "prose" }, wait.why + root),
    html("td", {}, behind),
    html("td", {}, wait.phase),
    html("td", {}, wait.confidence));
}

function detailsOf(op, time, model, goTo) {
  if (!op) return [html("p", {}, "Click an op, or one of its waits, to see why it waited.")];
  const mostRows = 8;
  const waits = pooledWaits(op, time);
  const parts = [
    html("h3", {}, `${op.label} (op ${op.id})${op.point}`),
    html("p", { class: "faint" }, op.name === op.label ? "" : `${op.name}. `,
      `In ${op.process}, on ${op.streamLabel}. It started at ${(op.start / 1e9).toFixed(6)} s `,
      `and ended ${formatTime(op.end - op.start)} later.`),
  ];
  if (waits.length === 0) return [...parts, html("p", {}, "The trace shows no wait of this op.")];
  const header = ["waited", "cause", "why", "blocker", "phase", "confidence"].map((name) => html("th", {}, name));
  const rows = waits.slice(0, mostRows).map((wait) => waitRow(wait, model, goTo));
  parts.push(html("div", { class: "table" },
    html("table", {}, html("thead", {}, html("tr", {}, ...header)), html("tbody", {}, ...rows))));
  if (waits.length > mostRows || op.waits.length < op.waitCount)
    parts.push(html("p", { class: "faint" }, `Only the longest are shown; waits.csv has all ${op.waitCount}.`));
  if (waits[0].remedy) parts.push(html("p", {}, `Try: ${waits[0].remedy}.`));
  return parts;
}

