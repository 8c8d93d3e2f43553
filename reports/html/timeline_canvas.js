// Lays out the timeline's rows, paints a stretch of them, and says what lies under a point.

class TimelineCanvas {
  static axis = 38;
  static heading = 19;

  constructor(canvas, model) {
    Object.assign(this, { canvas, model });
  }

  get scale() { return this.width / (this.view.end - this.view.start); }
  timeAt(x) { return this.view.start + (x - this.left) / this.scale; }
  xOf(time) { return this.left + (time - this.view.start) * this.scale; }
  topOf(lane) { return this.tops.get(lane); }

  barAt(x, y) {
    if (x < this.left) return undefined;
    const lanes = [...this.tops].filter(([lane, top]) => y >= top && y <= top + lane.height).map(([lane]) => lane);
    return lanes.reverse().map((lane) => lane.barAt(this.timeAt(x), lane.isOverlay ? 0 : 4 / this.scale)).find(Boolean);
  }

  // Where there is no room beside the rows, their labels go above them. Returns the height.
  layOut(rows) {
    const { axis, heading } = TimelineCanvas;
    const isNarrow = this.canvas.clientWidth < 640;
    this.left = isNarrow ? 66 : 210;
    this.width = Math.max(this.canvas.clientWidth - this.left, 50);
    Object.assign(this, { tops: new Map(), labels: [], rules: [] });
    let [top, previous] = [axis, {}];
    for (const row of rows) {
      const isNewGroup = row.group !== previous.group;
      if (isNewGroup || row.label !== previous.label) {
        this.rules.push(top + 2);
        top += 5;
        if (isNewGroup && row.group) this.labels.push({ text: row.group, y: (top += heading) - 9, room: Infinity, isGroup: true });
        if (isNarrow) top += heading - 2;
        this.labels.push({ text: row.label, y: top + (isNarrow ? -8 : 8), room: isNarrow ? Infinity : this.left - (row.kind === "thread" ? 78 : 48) });
        previous = { ...row, shows: undefined };
      }
      for (const lane of row.lanes) {
        this.tops.set(lane, lane.isOverlay ? top - lane.height - 1 : top);
        if (lane.isOverlay) continue;
        if (lane.shows !== previous.shows) this.labels.push({ text: lane.shows, y: top + lane.height / 2, isOfLane: true });
        previous.shows = lane.shows;
        top += lane.height + 1;
      }
    }
    return top + 4;
  }

  // `marks` has the chosen `job`, the `selected` bar, and the `op` and `blockers` to outline. Returns the bars in view.
  paint(view, rows, marks) {
    this.view = view;
    const height = this.layOut(rows);
    const pen = this.pen = freshPen(this.canvas, height);
    pen.fillStyle = theme.rule;
    for (const y of this.rules) pen.fillRect(0, y, this.left + this.width, 1);
    pen.save();
    pen.beginPath();
    pen.rect(this.left, 0, this.width, height);
    pen.clip();
    this.paintAxis(height);
    for (const stretch of this.model.leftOut) this.hatch(stretch, height);
    const running = marks.job?.thread.path.filter(({ job, op, start }) => job === marks.job && op?.start <= start && start < op.end) ?? [];
    // An op takes the colour of its longest segment.
    running.sort((a, b) => (a.end - a.start) - (b.end - b.start));
    const onPath = new Map(running.filter((segment) => !segment.cause).map((segment) => [segment.op, segment.colour]));
    const colourOf = (bar) => onPath.get(bar) ?? bar.colour;
    const inView = [...this.tops].flatMap(([lane, top]) => lane.paint(pen, this, view, top, colourOf));
    this.paintMarks(marks, colourOf);
    pen.restore();
    this.paintLabels();
    return inView;
  }

  paintLabels() {
    const { pen } = this;
    for (const { text, y, room, isGroup, isOfLane } of this.labels) {
      pen.font = `${isGroup ? "600 " : ""}${isOfLane ? 11 : 12}px system-ui, sans-serif`;
      if (isOfLane) write(pen, text, this.left - 5, y, theme.faint, Infinity, "right");
      else write(pen, text, 4, y, theme.ink, Math.min(room, this.left + this.width - 8));
    }
  }

  paintAxis(height) {
    const { pen, view } = this;
    const step = roundStep(Math.max(Math.min(72, this.width / 5) / this.scale, 1));
    const zero = Math.ceil(view.start / step) * step + 0;
    write(pen, `time after ${formatMoment(zero, step)}`, this.left + 2, 10, theme.faint);
    this.tickLabels = [];
    let labelledTo = 0;
    for (let offset = 0; zero + offset < view.end; offset += step) {
      const [x, label] = [Math.round(this.xOf(zero + offset)), offset ? `+${roundTime(offset)}` : "0"];
      pen.fillStyle = theme.rule;
      pen.fillRect(x, 21, 1, height);
      const end = x + 4 + pen.measureText(label).width;
      if (x < labelledTo || end > this.left + this.width) continue;
      write(pen, label, x + 4, 29, theme.ink);
      this.tickLabels.push(label);
      labelledTo = end;
    }
  }

  // [x, width], cut to the canvas; or undefined if it is out of view.
  extent({ start, end }, thinnest = 0) {
    if (start > this.view.end || end < this.view.start) return undefined;
    const x = Math.max(this.xOf(start), this.left - 3);
    return [x, Math.max(Math.min(this.xOf(end), this.left + this.width + 3) - x, thinnest)];
  }

  hatch(stretch, height) {
    const { pen } = this;
    const [x, width] = this.extent(stretch) ?? [];
    if (!width) return;
    pen.save();
    pen.beginPath();
    pen.rect(x, TimelineCanvas.axis, width, height);
    pen.clip();
    pen.beginPath();
    for (let at = x - height; at < x + width; at += 10) {
      pen.moveTo(at, height);
      pen.lineTo(at + height, 0);
    }
    pen.strokeStyle = theme.rule;
    pen.stroke();
    pen.restore();
  }

  // What is marked is drawn wide enough to be found.
  outline(bar, colour, dashes = []) {
    const { pen } = this;
    const [extent, top] = [bar && this.extent(bar, 3), this.topOf(bar?.lane)];
    if (!extent || top === undefined) return;
    const box = [extent[0], top, extent[1], bar.lane.height];
    Object.assign(pen, { fillStyle: theme.shown(colour), strokeStyle: theme.ink, lineWidth: 1.5 });
    if (extent[1] <= 3) pen.fillRect(...box);
    pen.setLineDash(dashes);
    pen.strokeRect(...box);
  }

  paintMarks({ job, selected, op, wait, blockers }, colourOf) {
    const { pen } = this;
    if (job) {
      // The paths of the thread's other jobs are paler.
      const { lanes } = job.thread.rows[0];
      const [top, bottom] = [this.topOf(lanes[0]), this.topOf(lanes[1]) + lanes[1].height];
      Object.assign(pen, { fillStyle: theme.paper, globalAlpha: 0.55 });
      for (const other of [{ start: -Infinity, end: job.start }, { start: job.end, end: Infinity }]) {
        const [x, width] = this.extent(other) ?? [];
        if (width) pen.fillRect(x, top, width, bottom - top);
      }
      pen.globalAlpha = 1;
    }
    for (const blocker of blockers) this.outline(blocker, colourOf(blocker), [4, 3]);
    const waitBar = op?.waitBars.find((bar) => bar.wait === wait);
    // A queue's other waits may lie on this one.
    if (waitBar && this.tops.has(waitBar.lane))
      new Lane([{ ...waitBar, start: wait.start }], { height: waitBar.lane.height }).paint(pen, this, this.view, this.topOf(waitBar.lane), colourOf);
    for (const bar of new Set([waitBar && { ...waitBar, start: wait.start }, op, selected ?? job?.bar])) {
      if (bar) this.outline(bar, colourOf(bar));
    }
  }
}

