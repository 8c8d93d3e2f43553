// What is selected, in words. `to(fields)` completes the fields of a link.

const faint = (...words) => html("p", { class: "faint" }, ...words);
const opTitle = (op) => `${op.label} (op ${op.id})`;
const lengthOf = (bar) => formatTime(bar.end - bar.start);

const remedyOf = (wait, lead) => (wait.remedy ? html("p", { class: "remedy" }, `${lead}: ${wait.remedy}.`) : "");

// An op's waits, added up as a finding adds them: by cause and by the blocker's name. That of `first` leads.
function pooledWaits(op, first) {
  const pools = new Map();
  // The longest come first, and so speak for their pools.
  for (const wait of first ? [first, ...op.waits.filter((each) => each !== first)] : op.waits) {
    const key = `${wait.cause} ${wait.pool}`;
    if (!pools.has(key)) pools.set(key, { ...wait, counted: 0, total: 0, blockers: new Set(), phases: new Set(), leads: wait === first });
    const pool = pools.get(key);
    pool.counted += wait.counted;
    pool.total += wait.total;
    pool.phases.add(wait.phase);
    if (wait.blocker >= 0) pool.blockers.add(wait.blocker);
  }
  return [...pools.values()].sort((a, b) => b.leads - a.leads || b.counted - a.counted || b.total - a.total);
}

function waitItem(pool, op, model, to) {
  const mostBlockers = 4;
  const blockers = [...pool.blockers].slice(0, mostBlockers).flatMap((id, at) =>
    [at ? ", " : "", model.ops.has(id) ? link(to({ op: id, held: op.id, heldAt: pool.start }), `op ${id}`) : `op ${id} (left out)`]);
  if (pool.blockers.size > mostBlockers) blockers.push(` and ${pool.blockers.size - mostBlockers} more`);
  const { counted: atHead, total } = pool;
  const also = formatTime(atHead) === formatTime(total) ? ""
    : atHead ? ` ${formatTime(total)} in all, with the time in which its stream still had earlier work.` : " Its stream still had earlier work meanwhile.";
  const phases = Object.entries({ before_launch: "before its launch", queued: "while queued", running: "after its start" })
    .filter(([phase]) => pool.phases.has(phase)).map(([, words]) => words).join(" and ");
  const unranked = pool.pool ? "" : " It is in no job, so the findings do not count this.";
  return html("li", {},
    html("div", {}, swatch(palette.causes[pool.cause], html("strong", {}, `${formatTime(atHead || total)} ${pool.cause}`)), pool.why ? `: ${pool.why}.` : ""),
    faint(`It waited ${phases} (${pool.confidence}).${also}${unranked}`, ...(blockers.length ? [" Behind ", ...blockers, "."] : []),
      pool.root ? ` The blocker was itself held: ${pool.root}.` : ""));
}

function waitsOf(op, first, model, to, withRemedy) {
  const mostItems = 6;
  const pools = pooledWaits(op, first);
  if (pools.length === 0) return [html("p", {}, "The trace shows no wait of this op.")];
  const isCut = pools.length > mostItems || op.waits.length < op.waitCount;
  return [
    html("ul", {}, ...pools.slice(0, mostItems).map((pool) => waitItem(pool, op, model, to))),
    isCut ? faint(`Only the longest are shown; waits.csv has all ${op.waitCount}.`) : "",
    withRemedy ? remedyOf(pools[0], "Try") : "",
  ];
}

// A blocker is shown for the sake of the op that it held, so the remedy stays that op's.
function heldNote({ held, heldAt }, model, to) {
  const victim = model.ops.get(held);
  const wait = victim?.waits.find((each) => each.start === heldAt);
  if (!wait) return undefined;
  return html("div", { class: "held" },
    html("p", {}, "It held ", link(to({ op: held, wait: heldAt }), opTitle(victim)), `: ${wait.cause}.`),
    remedyOf(wait, "For that op, try"));
}

function opDetails(op, { wait, fields }, model, to) {
  const held = heldNote(fields, model, to);
  return [
    html("h3", {}, opTitle(op) + op.point),
    faint(`It started at ${formatMoment(op.start)} and ran for ${lengthOf(op)}, in ${op.row.label} of ${op.row.group}.`,
      ...(op.job ? [" It is work of ", link(to({ job: op.job.id }), `job ${op.job.id}`), "."] : [])),
    held ?? "", ...waitsOf(op, wait, model, to, !held),
    op.name === op.label ? "" : faint(`Its full name is ${op.name}`),
  ];
}

// The innermost first, since that says most.
function stackOf([thread, ...lines] = []) {
  if (!thread) return [];
  return [html("h4", {}, `Stack of ${thread}, innermost first`),
    html("ol", { class: "stack" }, ...lines.reverse().map((line) => html("li", {}, line)))];
}

function segmentDetails(segment, { op, wait }, model, to) {
  const { reason, cause, where } = segment;
  return [
    html("h3", {}, swatch(segment.colour, `${lengthOf(segment)} of the path: ${reason}${cause && cause !== reason ? ` (${cause})` : ""}`)),
    faint(`From ${formatMoment(segment.start)}: ${model.jobs.meanings[reason]}.`),
    where && !op ? html("p", {}, `Where: ${where}`) : "",
    segment.op ? html("p", {}, op ? "The op: " : "The next op: ", link(to({ op: segment.op.id }), opTitle(segment.op))) : "",
    segment.awaited ? html("p", {}, "The last to arrive: ", link(to({ job: segment.awaited.id }), jobTitle(segment.awaited))) : "",
    ...(wait && reason === "contention" ? [html("ul", {}, waitItem(pooledWaits(op, wait)[0], op, model, to)), remedyOf(wait, "Try")] : []),
    ...stackOf(segment.stack),
  ];
}

function gapDetails(gap, marks, model, to) {
  const item = (colour, time, reason, more) =>
    html("li", {}, swatch(colour, html("strong", {}, `${formatTime(time)} ${reason}`)), more);
  const items = gap.parts.map((part) => item(palette.reasons[part.reason], part.time, part.reason, part.where && `, longest in ${part.where}`));
  const rest = gap.end - gap.start - totalOf(gap.parts);
  if (rest > 0) items.splice(gap.reason === outsideJobs.reason ? 0 : items.length, 0, item(outsideJobs.colour, rest, "with no reason", ": the thread that launches next is in no job"));
  return [
    html("h3", {}, `${gap.row.label} is idle for ${lengthOf(gap)}`),
    faint(`From ${formatMoment(gap.start)}`, ...(gap.next ? [" until ", link(to({ op: gap.next.id }), opTitle(gap.next)), " starts"] : []), "."),
    html("ul", {}, ...items), ...stackOf(gap.stack),
  ];
}

function hostDetails(bar) {
  return [html("h3", {}, bar.label), faint(`${lengthOf(bar)} from ${formatMoment(bar.start)}, on ${bar.row.label} of ${bar.row.group}.`)];
}

function jobDetails(job, to) {
  const against = job.isStartUp ? ", and counts as start-up" : job.set.jobs.length > 1 ? `; the mean is ${formatTime(job.set.mean)}` : "";
  return html("div", { class: "job" }, html("h3", {}, link(to({ job: job.id }), jobTitle(job))),
    shareBar(`It takes ${formatTime(job.time)}${against}.`, job.parts));
}

function detailsOf(marks, model) {
  const { selected, job } = marks;
  const to = (fields) => address.text({ trace: model.trace, job: job?.id, ...fields });
  const describe = { op: opDetails, segment: segmentDetails, gap: gapDetails, host: hostDetails }[selected?.kind];
  const parts = describe?.(selected, marks, model, to) ?? [faint("Click an op, a wait, an idle gap or a part of the path for its reason.")];
  return [html("div", { class: "selected" }, ...parts), job ? jobDetails(job, to) : ""];
}

function tipOf(bar) {
  if (bar.kind === "job") return jobTip(bar.job);
  const title = { op: () => opTitle(bar), wait: () => `${opTitle(bar.op)} waits: ${bar.label}`, gap: () => `idle: ${bar.reason}`,
    segment: () => bar.reason, launch: () => `${bar.label} of ${opTitle(bar.op)}` }[bar.kind]?.() ?? bar.label;
  return [title, bar.where ?? "", lengthOf(bar.wait ?? bar)];
}

