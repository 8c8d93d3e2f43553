// The timeline's controls: what is in view, what is selected, and the mouse and keys that change them.

class Timeline {
  static mostRows = 10;

  constructor(host, model) {
    this.model = model;
    this.canvas = html("canvas", { tabindex: 0, "aria-label": "Timeline of ops and their waits" });
    this.picture = new TimelineCanvas(this.canvas, model);
    this.width = html("span", { class: "faint", role: "status" });
    this.legend = html("div", { class: "legend" });
    this.moreRows = html("button", { click: () => this.toggleRows() });
    this.details = html("div", { class: "details", "aria-live": "polite" });
    const help = "Scroll or press + and - to zoom; drag or press ← and → to pan. Waits lie above their ops. " +
      "The selected op has a solid outline, and its blockers a dashed one.";
    host.append(this.controls(), this.canvas, this.legend, html("p", { class: "faint" }, help), this.details);
    this.listen();
    if (model.marks.length > 0) this.goTo(model.marks[0].op, model.marks[0]);
    else this.goTo(undefined, model);
  }

  controls() {
    const { marks } = this.model;
    const button = (label, click) => html("button", { click }, label);
    const options = marks.map((mark) =>
      html("option", {}, `${formatTime(mark.end - mark.start)}: ${mark.op.label}, ${mark.cause}${mark.op.point}`));
    const goToMark = () => this.goTo(marks[choice.selectedIndex].op, marks[choice.selectedIndex]);
    const choice = html("select", { "aria-label": "The worst waits", change: goToMark }, ...options);
    return html("div", { class: "controls" },
      ...(marks.length > 0 ? [button("Go to", goToMark), choice] : []),
      button("Zoom in", () => this.zoom(0.5)),
      button("Zoom out", () => this.zoom(2)),
      button("Show all", () => this.show(this.model.start, this.model.end - this.model.start)),
      this.moreRows, this.width);
  }

  listen() {
    const { canvas, picture } = this;
    let press;
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      this.pan((event.deltaX * pixels) / picture.plotWidth);
      this.zoom(Math.exp((event.deltaY * pixels) / 400), picture.timeAt(event.offsetX));
    }, { passive: false });
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      press = { x: event.clientX, dragged: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!press) {
        const op = picture.opAt(event.offsetX, event.offsetY);
        canvas.title = op ? `${op.label} (op ${op.id})` : "";
        canvas.style.cursor = op ? "pointer" : "";
      } else if (press.dragged || Math.abs(event.clientX - press.x) > 3) {
        this.pan((press.x - event.clientX) / picture.plotWidth);
        press = { x: event.clientX, dragged: true };
      }
    });
    canvas.addEventListener("pointerup", (event) => {
      if (!press || press.dragged) return;
      this.select(picture.opAt(event.offsetX, event.offsetY), picture.timeAt(event.offsetX));
    });
    canvas.addEventListener("lostpointercapture", () => { press = undefined; });
    const keys = {
      "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2),
      ArrowLeft: () => this.pan(-0.2), ArrowRight: () => this.pan(0.2),
    };
    canvas.addEventListener("keydown", (event) => {
      if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    });
    addEventListener("resize", () => this.paint());
  }

  get span() { return this.view.end - this.view.start; }

  zoom(factor, about = this.view.start + this.span / 2) {
    const span = Math.min(Math.max(this.span * factor, 100), Math.max(2 * (this.model.end - this.model.start), this.span));
    this.show(about - ((about - this.view.start) * span) / this.span, span);
  }

  pan(share) { this.show(this.view.start + share * this.span, this.span); }

  show(start, span) {
    const kept = Math.min(Math.max(start, this.model.start - span * 0.9), this.model.end - span * 0.1);
    this.view = { start: kept, end: kept + Math.max(span, 100) };
    this.paint();
  }

  // Shows a stretch of time, by default all of the op's.
  goTo(op, stretch) {
    const { start, end } = stretch ?? { start: op.from, end: op.end };
    const margin = op ? Math.max(end - start, 1000) * 0.35 : 0;
    this.show(start - margin, end - start + 2 * margin);
    this.select(op, stretch?.start);
  }

  select(op, time) {
    this.selected = op;
    this.details.replaceChildren(...detailsOf(op, time, this.model, (blocker) => this.goTo(blocker)));
    this.paint();
  }

  toggleRows() {
    this.allRows = !this.allRows;
    this.paint();
  }

  // Of too many, those of the selected op and its blockers stay.
  rowsToShow(rows) {
    if (this.allRows) return rows;
    const wanted = [this.selected, ...this.model.blockersOf(this.selected)].map((op) => op?.row);
    const kept = [...new Set([...wanted.filter((row) => rows.includes(row)), ...rows])].slice(0, Timeline.mostRows);
    return rows.filter((row) => kept.includes(row));
  }

  paint() {
    const { view } = this;
    const rows = this.model.rows.filter((row) => row.from <= view.end && row.end >= view.start);
    const causes = this.picture.paint(view, this.rowsToShow(rows), this.selected);
    this.moreRows.hidden = rows.length <= Timeline.mostRows;
    this.moreRows.textContent = this.allRows ? "Fewer rows" : `${rows.length - Timeline.mostRows} more rows`;
    this.width.textContent = `${formatTime(this.span)} from ${(view.start / 1e9).toFixed(6)} s`;
    const keys = Object.entries(palette.causes).filter(([cause]) => causes.has(cause));
    this.legend.replaceChildren(swatch(palette.running, "running"), ...keys.map(([cause, colour]) => swatch(colour, cause)));
  }
}

// Scripts can reach it as the host element's `timeline`.
function showTimeline(host, data) {
  host.timeline = new Timeline(host, readTimeline(data));
}

