// What jobs_section.cpp wrote. Times are nanoseconds on the trace's clock.

function readJob([id, start, length, thread, isStartUp, main, step, late, ...times], set, reasons) {
  const parts = inGroupsOf(2, times).map(([reason, time]) => ({ ...reasons[reason], time }));
  return {
    id, start, set, step, late, parts, end: start + length, time: totalOf(parts), thread: set.threads[thread],
    isStartUp: isStartUp === 1, reason: reasons[main].name,
    waited: parts.find((part) => part.name === "straggler")?.time ?? 0,
  };
}

function readJobs({ sets, reasons }) {
  const byId = new Map();
  for (const set of sets) {
    set.jobs = set.jobs.map((record) => readJob(record, set, reasons)).sort((a, b) => a.start - b.start);
    for (const thread of set.threads) thread.jobs = [];
    for (const job of set.jobs) {
      byId.set(job.id, job);
      job.thread.jobs.push(job);
    }
  }
  return { sets, byId, meanings: Object.fromEntries(reasons.map(({ name, meaning }) => [name, meaning])) };
}

function jobTitle(job) {
  const rank = job.thread.rank === null ? "" : ` of rank ${job.thread.rank}`;
  return `${job.set.title}${rank} (job ${job.id})`;
}

function jobTip(job) {
  const part = job.parts.find(({ name }) => name === job.reason);
  const reason = part ? `, ${formatTime(part.time)} of it for ${part.name}` : "";
  return [jobTitle(job), `${formatTime(job.time)}${reason}${job.isStartUp ? "; start-up" : ""}`];
}

