// Rank by step, shaded by one of a job's times.

class RanksGrid {
  static left = 62;

  constructor(title, field, colour, open) {
    Object.assign(this, { field, colour });
    this.canvas = html("canvas", { class: `ranks ${field}`, role: "img", "aria-label": title });
    this.scale = html("span", { class: "faint" });
    this.figure = html("figure", {}, html("figcaption", {}, title, this.scale), this.canvas);
    addTip(this.canvas, (event) => {
      const job = this.jobAt(event);
      return job && [jobTitle(job), `step ${job.step}: late by ${formatTime(job.late)}, waited ${formatTime(job.waited)}`];
    });
    this.canvas.addEventListener("click", (event) => this.jobAt(event) && open(this.jobAt(event)));
  }

  // [x, y, width, height]
  cellOf(job) {
    const { left } = RanksGrid;
    const width = (this.canvas.clientWidth - left) / this.steps;
    return [left + (job.step - this.firstStep) * width, this.ranks.indexOf(job.thread.rank) * this.rowHeight,
      Math.max(width > 5 ? width - 1 : width, 2), this.rowHeight - 1];
  }

  // The one that is drawn on top.
  jobAt({ offsetX, offsetY }) {
    return this.jobs.findLast((job) => {
      const [x, y, width, height] = this.cellOf(job);
      return offsetX >= x && offsetX <= x + width && offsetY >= y && offsetY <= y + height;
    });
  }

  paint(set, setsOfScale, chosen) {
    const { field } = this;
    // Where steps share a pixel, the worst is drawn last.
    this.jobs = set.jobs.filter((job) => !job.isStartUp && job.thread.rank !== null).sort((a, b) => a[field] - b[field]);
    this.ranks = [...new Set(this.jobs.map((job) => job.thread.rank))].sort((a, b) => a - b);
    this.firstStep = this.jobs.reduce((least, job) => Math.min(least, job.step), Infinity);
    this.steps = this.jobs.reduce((last, job) => Math.max(last, job.step), 0) + 1 - this.firstStep;
    this.rowHeight = Math.max(4, Math.min(19, Math.floor(400 / this.ranks.length)));
    const most = setsOfScale.flatMap((each) => each.jobs).reduce((time, job) => (job.isStartUp ? time : Math.max(time, job.late, job.waited)), 1);
    this.scale.textContent = ` (full colour: ${formatTime(most)})`;

    const bottom = this.ranks.length * this.rowHeight;
    const pen = freshPen(this.canvas, bottom + 20);
    for (const job of this.jobs) {
      const [x, y, width, height] = this.cellOf(job);
      const colour = mixed(theme.panel, this.colour, job[field] / most);
      pen.fillStyle = colour;
      pen.fillRect(x, y, width, height);
      if (width > 60 && height > 12) write(pen, formatTime(job[field]), x + 5, y + height / 2 + 1, inkOn(colour));
    }
    this.ranks.forEach((rank, row) => {
      if (row % Math.ceil(14 / this.rowHeight) === 0)
        write(pen, `rank ${rank}`, RanksGrid.left - 6, row * this.rowHeight + Math.max(this.rowHeight / 2, 6), theme.faint, Infinity, "right");
    });
    const width = (this.canvas.clientWidth - RanksGrid.left) / this.steps;
    for (let at = 0; at < this.steps && (this.steps - at) * width > 55; at += roundStep(Math.max(70 / width, 1)))
      write(pen, `step ${this.firstStep + at}`, RanksGrid.left + at * width, bottom + 10, theme.faint);
    Object.assign(pen, { strokeStyle: theme.ink, lineWidth: 2 });
    if (this.jobs.includes(chosen)) pen.strokeRect(...this.cellOf(chosen));
  }
}

