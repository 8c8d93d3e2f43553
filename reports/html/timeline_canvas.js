// Paints a stretch of the timeline, and says what lies under a point of it.

class TimelineCanvas {
  static gutter = 190;
  static axis = 42;
  static rowHeight = 46;
  static waitBand = { top: 4, height: 16 };
  static opBand = { top: 22, height: 19 };

  constructor(canvas, model) {
    this.canvas = canvas;
    this.model = model;
    this.pen = canvas.getContext("2d");
  }

  get span() { return this.view.end - this.view.start; }
  get plotWidth() { return Math.max(this.canvas.clientWidth - TimelineCanvas.gutter, 50); }
  timeAt(x) { return this.view.start + ((x - TimelineCanvas.gutter) / this.plotWidth) * this.span; }
  xOf(time) { return TimelineCanvas.gutter + (time - this.view.start) * this.scale; }
  topOf(row) { return TimelineCanvas.axis + this.rows.indexOf(row) * TimelineCanvas.rowHeight; }
  inView(start, end) { return start <= this.view.end && end >= this.view.start; }

  // The nearest op within a few pixels: by its bar, or in the band above by its waits.
  opAt(x, y) {
    const { gutter, axis, rowHeight, opBand } = TimelineCanvas;
    const row = this.rows[Math.floor((y - axis) / rowHeight)];
    if (!row || x < gutter) return undefined;
    const time = this.timeAt(x);
    const byWaits = y - this.topOf(row) < opBand.top - 1;
    let [nearest, least] = [undefined, 5 / this.scale];
    for (const op of row.ops) {
      const distance = Math.max((byWaits ? op.from : op.start) - time, time - (byWaits ? op.start : op.end), 0);
      if (distance < least) [nearest, least] = [op, distance];
    }
    return nearest;
  }

  // Returns the causes that it painted.
  paint(view, rows, selected) {
    const { gutter, axis, rowHeight } = TimelineCanvas;
    const { canvas, pen } = this;
    Object.assign(this, { view, rows, causes: new Set() });
    const height = axis + Math.max(rows.length, 2) * rowHeight;
    canvas.style.height = `${height}px`;
    this.width = canvas.clientWidth;
    this.scale = this.plotWidth / this.span;
    // Browsers give up on a taller canvas.
    const density = Math.min(devicePixelRatio, 30000 / height);
    [canvas.width, canvas.height] = [this.width * density, height * density];
    pen.scale(density, density);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";

    rows.forEach((row, index) => {
      pen.fillStyle = index % 2 ? "#fff" : "#f6f8fa";
      pen.fillRect(0, this.topOf(row), this.width, rowHeight);
      this.text(row.process, 8, this.topOf(row) + 14, gutter - 16, "#57606a");
      this.text(row.label, 8, this.topOf(row) + 31, gutter - 16, "#1b1f24");
    });
    pen.beginPath();
    pen.rect(gutter, 0, this.width, height);
    pen.clip();
    this.paintAxis(height);
    this.paintLeftOut(height);
    for (const row of rows) this.paintRow(row);
    if (selected) this.paintSelection(selected);
    return this.causes;
  }

  // Cut to fit, or left out.
  text(words, x, y, room, colour) {
    if (room < 24) return;
    const { pen } = this;
    let shown = words;
    for (let length = Math.min(words.length, Math.floor(room / 4)); pen.measureText(shown).width > room;)
      shown = `${words.slice(0, --length)}…`;
    pen.fillStyle = colour;
    pen.fillText(shown, x, y);
  }

  paintAxis(height) {
    const { pen, view } = this;
    const least = 100 / this.scale;
    const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
    const zero = Math.ceil(view.start / step) * step;
    const digits = Math.min(Math.max(0, 9 - Math.floor(Math.log10(step))), 9);
    this.text(`time after ${(zero / 1e9).toFixed(digits)} s of the recording`, TimelineCanvas.gutter + 4, 11, 400, "#57606a");
    for (let offset = 0; zero + offset < view.end; offset += step) {
      const x = Math.round(this.xOf(zero + offset));
      pen.fillStyle = "#d8dde3";
      pen.fillRect(x, 22, 1, height);
      if (x < this.width - 60) this.text(offset ? `+${roundTime(offset)}` : "0", x + 4, 31, 95, "#1b1f24");
    }
  }

  paintLeftOut(height) {
    const { pen } = this;
    for (const stretch of this.model.leftOut.filter((each) => this.inView(each.start, each.end))) {
      const [x, width] = this.extent(stretch);
      pen.save();
      pen.beginPath();
      pen.rect(x, TimelineCanvas.axis, width, height);
      pen.clip();
      pen.beginPath();
      for (let at = x - height; at < x + width; at += 10) {
        pen.moveTo(at, height);
        pen.lineTo(at + height, 0);
      }
      pen.strokeStyle = "#c4cad1";
      pen.stroke();
      pen.restore();
    }
  }

  // [x, width], cut to the canvas and never too thin to see.
  extent({ start, end }, thinnest = 1) {
    const x = Math.max(this.xOf(start), TimelineCanvas.gutter - 3);
    return [x, Math.max(Math.min(this.xOf(end), this.width + 3) - x, thinnest)];
  }

  bar(when, top, band, colour, label, thinnest = 1) {
    if (!this.inView(when.start, when.end)) return;
    const [x, width] = this.extent(when, thinnest);
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, top + band.top, width > 4 ? width - 1 : width, band.height);
    if (width < 40) return;
    const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
    const ink = 0.3 * red + 0.59 * green + 0.11 * blue > 125 ? "#000" : "#fff";
    this.text(label, x + 6, top + band.top + band.height / 2 + 1, width - 10, ink);
  }

  paintWait(wait, top) {
    if (!this.inView(wait.start, wait.end)) return;
    const band = wait.phase === "running" ? TimelineCanvas.opBand : TimelineCanvas.waitBand;
    this.causes.add(wait.cause);
    this.bar(wait, top, band, palette.causes[wait.cause], wait.cause);
  }

  paintRow(row) {
    const top = this.topOf(row);
    const waits = [];
    let [previousStart, paintedTo] = [-Infinity, -Infinity];
    for (const op of row.ops) {
      if (this.inView(op.from, op.end)) {
        // Of the many ops in one pixel, one is enough.
        if (this.xOf(op.end) > paintedTo) this.bar(op, top, TimelineCanvas.opBand, palette.running, op.label);
        paintedTo = Math.max(paintedTo, Math.floor(this.xOf(op.end)) + 1);
        for (const wait of op.waits) {
          // The ops of a queue wait all at once, so each is shown from when it is next in line.
          const start = wait.cause === "stream_order" ? Math.max(wait.start, previousStart) : wait.start;
          if ((wait.end - start) * this.scale > 0.05) waits.push({ ...wait, start });
        }
      }
      previousStart = op.start;
    }
    // Thin bars are widened, so the longest go on top.
    waits.sort((a, b) => (a.end - a.start) - (b.end - b.start));
    for (const wait of waits) this.paintWait(wait, top);
  }

  paintSelection(op) {
    const { pen } = this;
    const { opBand, waitBand } = TimelineCanvas;
    const outline = (when, row, band, dashes) => {
      if (!this.inView(when.start, when.end)) return;
      const [x, width] = this.extent(when, 3);
      pen.setLineDash(dashes);
      pen.strokeRect(x, this.topOf(row) + band.top, width, band.height);
    };
    pen.strokeStyle = "#000";
    pen.lineWidth = 2;
    for (const blocker of this.model.blockersOf(op)) {
      if (!this.rows.includes(blocker.row)) continue;
      outline(blocker, blocker.row, opBand, [5, 3]);
    }
    if (!this.rows.includes(op.row)) return;
    this.bar(op, this.topOf(op.row), opBand, palette.running, op.label, 3);
    for (const wait of [...op.waits].reverse()) this.paintWait(wait, this.topOf(op.row));
    outline(op, op.row, opBand, []);
    pen.lineWidth = 1;
    if (op.from < op.start) outline({ start: op.from, end: op.start }, op.row, waitBand, []);
  }
}

