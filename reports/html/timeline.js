// The timeline's state: the chosen job, what is selected, what is in view and which rows are shown.

class Timeline {
  static mostRows = 16;
  static mostStreams = 8;

  constructor(host, model) {
    Object.assign(this, { host, model, seen: new Set() });
    this.canvas = html("canvas", { class: "timeline", tabindex: 0, "aria-label": "Timeline of jobs, idle gaps, threads and ops" });
    this.picture = new TimelineCanvas(this.canvas, model);
    this.status = html("span", { class: "faint", role: "status" });
    this.legend = html("div", { class: "legend" });
    this.moreRows = html("button", { click: () => this.toggleRows() });
    this.details = html("div", { class: "details", "aria-live": "polite" });
    this.hasSteps = model.jobs?.sets.some((set) => set.jobs.length > set.threads.length);
    const help = "Zoom with + and -, or Ctrl and the wheel. Pan with ← and →, or drag. " + (this.hasSteps ? "n and p go to the next and the previous job. " : "") +
      "Where bars are thinner than a pixel, it is as strong as the share that they fill. Blockers have a dashed outline.";
    host.append(this.controls(), html("div", { class: "split" },
      this.canvas, this.details, html("div", {}, this.legend, faint(help))));
    listenToWheel(this);
    listenToPointer(this);
    address.listen(model.trace, (fields, reveal) => this.open(fields, reveal));
  }

  controls() {
    const { model } = this;
    const button = (label, click) => html("button", { click }, label);
    const groups = model.menu.map(({ heading, views }) =>
      html("optgroup", { label: heading }, ...views.map((view) => html("option", { value: view.address }, view.label))));
    const change = () => {
      address.go(address.parse(this.menu.value));
      // Or else the arrows would go on to change the pick.
      this.canvas.focus({ preventScroll: true });
    };
    this.menu = html("select", { "aria-label": "Go to", change }, html("option", { value: "", disabled: "" }, "Go to…"), ...groups);
    this.menu.hidden = groups.length === 0;
    return html("div", { class: "controls" }, this.menu,
      ...(this.hasSteps ? [button("Previous job", () => this.stepJob(-1)), button("Next job", () => this.stepJob(1))] : []),
      button("Zoom in", () => this.zoom(0.5)), button("Zoom out", () => this.zoom(2)),
      button("Show all", () => this.move(model.start, model.end - model.start)), this.moreRows, this.status);
  }

  // Shows what the address's fields name; with none, the menu's first view.
  open(given, reveal) {
    const { model } = this;
    const { from, to, ...fields } = given ?? address.parse(model.menu[0]?.views[0].address ?? "");
    const selected = model.barOf(fields);
    const job = model.jobs?.byId.get(fields.job) ?? selected?.job;
    // The op that a segment on the host names is only the next to be launched.
    const isOfOp = selected?.kind === "segment" && (selected.cause || selected.op?.start <= selected.start);
    const op = selected?.kind === "op" ? selected : isOfOp ? selected.op : undefined;
    const wait = op?.waits.find((each) => (op === selected ? each.start === fields.wait : each.start <= selected.start && selected.start < each.end));
    const victim = model.ops.get(fields.held);
    this.marks = { fields, job, selected, op, wait, victim, blockers: op === selected || wait ? model.blockersOf(op, wait?.cause) : [] };
    this.view = to > from ? this.viewOf(from, to - from) : this.viewAround(this.marks);
    if (!(to > from) || reveal) this.seen.clear();
    this.menu.value = address.text(fields);
    if (this.menu.selectedIndex < 0) this.menu.selectedIndex = 0;
    this.details.replaceChildren(...detailsOf(this.marks, model));
    model.jobs?.choose(job);
    this.paint();
    if (reveal) this.host.scrollIntoView({ block: "nearest" });
  }

  viewAround({ job, selected, wait, victim, fields }) {
    const around = ({ start, end }, share) => {
      const margin = Math.max(end - start, 1000) * share;
      return this.viewOf(start - margin, end - start + 2 * margin);
    };
    if (!selected) return job ? around(job, 0.06) : around(this.model, 0);
    const length = selected.end - selected.start;
    if (selected.kind === "segment") return length > (job.end - job.start) / 200 ? around(job, 0.06) : around(selected, 40);
    const held = victim?.waits.find((each) => each.start === fields.heldAt) ?? selected;
    const own = selected.kind === "op" && !victim ? selected.waits.filter((each) => each.counted > 0) : [];
    return around(wait ?? { start: Math.min(selected.start, held.start, ...own.map((each) => each.start)), end: Math.max(selected.end, held.end) }, 0.35);
  }

  viewOf(start, wanted) {
    const span = Math.min(Math.max(wanted, 100), 1e15);
    const kept = Math.min(Math.max(start, this.model.start - span * 0.9), this.model.end - span * 0.1);
    return { start: Math.round(kept), end: Math.round(kept + span) };
  }

  get span() { return this.view.end - this.view.start; }
  get viewFields() { return { trace: this.model.trace, from: this.view.start, to: this.view.end }; }

  move(start, span) {
    this.view = this.viewOf(start, span);
    address.amend({ ...this.marks.fields, ...this.viewFields });
    this.paint();
  }

  zoom(factor, about = this.view.start + this.span / 2) {
    const span = Math.min(Math.max(this.span * factor, 100), Math.max(2 * (this.model.end - this.model.start), this.span));
    this.move(about - ((about - this.view.start) * span) / this.span, span);
  }

  pan(share) { this.move(this.view.start + share * this.span, this.span); }

  // The view stays. So does the chosen job, unless the bar is of another of its set.
  select(bar) {
    const [chosen, own] = [this.marks.job, (bar?.op ?? bar)?.job];
    const job = own && (!chosen || own.set === chosen.set) ? own : chosen;
    address.go({ job: job?.id, ...this.model.fieldsOf(bar), ...this.viewFields });
  }

  get thread() { return (this.marks.job ?? this.model.jobs?.set.jobs[0])?.thread; }

  // With no job chosen, it counts from the middle of the view.
  stepJob(by) {
    const jobs = this.thread?.jobs ?? [];
    const next = firstWhere(jobs, ({ start }) => start > this.view.start + this.span / 2);
    const job = jobs[this.marks.job ? jobs.indexOf(this.marks.job) + by : next + Math.min(by, 0)];
    if (job) address.go({ trace: this.model.trace, job: job.id });
  }

  toggleRows() {
    this.allRows = !this.allRows;
    this.paint();
  }

  // A row that has been in view stays until a link or a menu leads elsewhere, so that the picture does not shrink
  // from under the pointer. Of too many, those stay that are marked, and those of the chosen job's process.
  rowsToShow() {
    const { view, seen, model } = this;
    for (const row of model.rows) if (row.kind === "gpu" || row.lanes.some((lane) => lane.hasBarsIn(view))) seen.add(row);
    const rows = model.rows.filter((row) => seen.has(row));
    const { job, selected, op, victim, blockers } = this.marks;
    const marked = [selected, op, victim, ...blockers.slice(0, 4)].map((bar) => bar?.row).filter(Boolean);
    const group = job?.thread.group ?? marked.find((row) => row.group)?.group ?? rows.find((row) => row.group)?.group;
    const first = (count, wanted) => rows.filter(wanted).slice(0, count);
    const usual = new Set([...marked, ...(rows.length <= Timeline.mostRows ? rows : [
      ...first(8, (row) => row.kind === "gpu"), ...first(8, (row) => row.jobs.has(job)),
      ...first(Timeline.mostRows, (row) => row.kind === "thread" && row.group === group),
      ...first(Timeline.mostStreams, (row) => row.kind === "stream" && row.group === group)])]);
    const hidden = rows.filter((row) => !usual.has(row)).length;
    this.moreRows.hidden = hidden === 0;
    this.moreRows.textContent = this.allRows ? "Fewer rows" : counted(hidden, "more row");
    return [...(this.thread?.rows ?? []), ...model.rows.filter((row) => usual.has(row) || (this.allRows && seen.has(row)))];
  }

  paint() {
    if (!this.marks) return;
    this.rows = this.rowsToShow();
    const bars = this.picture.paint(this.view, this.rows, this.marks);
    this.status.textContent = `${formatTime(this.span)} from ${formatMoment(this.view.start)}`;
    const [reasons, causes] = [new Map(), new Map()];
    for (const bar of bars) {
      if (bar.kind === "gap" || (bar.reason && bar.colour === palette.reasons[bar.reason])) reasons.set(bar.reason, bar.colour);
      if (bar.wait) causes.set(bar.label, bar.colour);
    }
    const keys = (title, colours) => (colours.size === 0 ? "" : html("div", { class: "legend" },
      html("span", { class: "faint" }, title), ...[...colours].sort().map(([name, colour]) => swatch(colour, name))));
    const ops = new Map([[this.marks.job ? "off the job's path; those on it have their reason's colour" : "running", palette.running]]);
    this.legend.replaceChildren(keys("Reasons:", reasons), keys("Waits:", causes), keys("Ops:", ops));
  }
}

// Scripts can reach it as the host element's `timeline`.
function showTimeline(host, data) {
  host.timeline = new Timeline(host, new TimelineModel(data, jobsOfTraces.get(data.trace)));
  theme.draw(() => host.timeline.paint());
}

