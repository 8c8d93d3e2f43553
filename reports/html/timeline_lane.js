// A line of bars on the timeline. No bar is widened: a pixel is as strong as the share of its time that bars cover.

class Lane {
  // isStacked: a pixel's colours lie above each other, each as high as its share, and are not blended.
  // isPlain: no labels, and no lines between bars. isOverlay: it lies on the lane before it.
  // marksAll: a hairline shows where there are bars, however faint they are.
  constructor(bars, options) {
    Object.assign(this, options);
    this.bars = bars.sort((a, b) => a.start - b.start);
    let end = -Infinity;
    this.reach = this.bars.map((bar) => {
      bar.lane = this;
      return (end = Math.max(end, bar.end));
    });
    Object.assign(this, { start: bars[0]?.start ?? Infinity, end });
  }

  barsIn(start, end) {
    const [first, last] = [firstWhere(this.reach, (reach) => reach >= start), firstWhere(this.bars, (bar) => bar.start > end)];
    return this.bars.slice(first, last).filter((bar) => bar.end >= start);
  }

  hasBarsIn({ start, end }) { return this.bars[firstWhere(this.reach, (reach) => reach >= start)]?.start <= end; }

  // The nearest within `slack`; of several that hold the time, the shortest.
  barAt(time, slack) {
    const distance = (bar) => Math.max(bar.start - time, time - bar.end, 0);
    return this.barsIn(time - slack, time + slack).filter((bar) => bar.kind)
      .sort((a, b) => distance(a) - distance(b) || (a.end - a.start) - (b.end - b.start))[0];
  }

  // For each colour, how much of each column of pixels its bars cover.
  static coverOf(bars, view, columns, colourOf) {
    const cover = new Map();
    const scale = columns / (view.end - view.start);
    for (const bar of bars) {
      const colour = colourOf(bar);
      if (!cover.has(colour)) cover.set(colour, new Float32Array(columns));
      const shares = cover.get(colour);
      const [from, to] = [Math.max((bar.start - view.start) * scale, 0), Math.min((bar.end - view.start) * scale, columns)];
      for (let at = Math.floor(from); at < to; ++at) shares[at] += (Math.min(to, at + 1) - Math.max(from, at)) * (bar.density ?? 1);
    }
    return cover;
  }

  // `plot` has the `left` and `width` of the view in CSS pixels. Returns the bars in view.
  paint(pen, plot, view, top, colourOf) {
    const bars = this.barsIn(view.start, view.end);
    if (bars.length === 0) return bars;
    const columns = Math.round(plot.width * devicePixelRatio);
    const column = plot.width / columns;
    const below = new Float32Array(columns);
    // A colour keeps its place in the stack from one view to the next.
    for (const [colour, shares] of [...Lane.coverOf(bars, view, columns, colourOf)].sort(([a], [b]) => a.localeCompare(b))) {
      pen.fillStyle = theme.shown(colour);
      for (let from = 0, to = 1; from < columns; from = to++) {
        const share = Math.min(shares[from], 1 - below[from]);
        while (to < columns && shares[to] === shares[from] && below[to] === below[from]) ++to;
        if (share <= 0) continue;
        const [x, width] = [plot.left + from * column, (to - from) * column];
        if (this.isStacked) {
          pen.fillRect(x, top + (1 - below[from] - share) * this.height, width, share * this.height);
          below.fill(below[from] + share, from, to);
          continue;
        }
        if (this.marksAll) pen.fillRect(x, top + this.height - 1, width, 1);
        pen.globalAlpha = share;
        pen.fillRect(x, top, width, this.height);
        pen.globalAlpha = 1;
      }
    }
    if (!this.isPlain) this.paintLabels(pen, plot, view, top, this.isStacked ? Lane.joined(bars, 40 * (view.end - view.start) / plot.width) : bars, colourOf);
    return bars;
  }

  // Bars that are too `short` for a label share one with those of the same that they touch.
  static joined(bars, short) {
    const runs = [];
    for (const { start, end, label, colour } of bars) {
      const [last, isShort] = [runs.at(-1), end - start < short];
      if (isShort && last?.isShort && last.label === label && last.end === start) last.end = end;
      else runs.push({ start, end, label, colour, isShort });
    }
    return runs;
  }

  paintLabels(pen, plot, view, top, bars, colourOf) {
    const scale = plot.width / (view.end - view.start);
    let labelledTo = -Infinity;
    for (const bar of bars) {
      const [from, to] = [Math.max(bar.start - view.start, 0) * scale, Math.min((bar.end - view.start) * scale, plot.width)];
      if (to - from < 12 || from < labelledTo - 1) continue;
      labelledTo = to;
      pen.fillStyle = theme.paper;
      if (from > 0) pen.fillRect(plot.left + from, top, 0.6, this.height);
      write(pen, bar.label, plot.left + from + 4, top + this.height / 2 + 1, inkOn(theme.shown(colourOf(bar))), to - from > 44 ? to - from - 7 : 0);
    }
  }
}

