// Each job of a set as a point: when it began, and how long it took.

class JobsChart {
  static left = 62;
  static top = 12;
  static bottom = 148;

  constructor(open) {
    this.canvas = html("canvas", { class: "jobs", role: "img", "aria-label": "The time of each job" });
    addTip(this.canvas, (event) => this.jobAt(event) && jobTip(this.jobAt(event)));
    this.canvas.addEventListener("click", (event) => this.jobAt(event) && open(this.jobAt(event)));
  }

  jobAt({ offsetX, offsetY }) {
    let [nearest, least] = [undefined, 14];
    for (const job of this.set.jobs) {
      const [x, y] = this.placeOf(job);
      const distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance < least) [nearest, least] = [job, distance];
    }
    return nearest;
  }

  // Start-up can lie far outside the scales. It is then drawn at their edge.
  placeOf(job) { return [Math.max(this.x(job.start), JobsChart.left + 5), Math.max(this.y(job.time), 5)]; }

  // The axis of time holds all the jobs of `sets`, and is logarithmic if a few would flatten the rest.
  fitScales(sets) {
    const { left, top, bottom } = JobsChart;
    const counting = (set) => set.jobs.filter((job) => !job.isStartUp);
    const times = sets.flatMap(counting).map((job) => Math.max(job.time, 1)).sort((a, b) => a - b);
    const [low, high] = [times[0] / 1.5, times.at(-1)];
    if (high > 20 * times[times.length >> 2]) {
      this.y = (time) => bottom - (Math.log(Math.max(time, low) / low) / Math.log(high / low)) * (bottom - top);
      const ticks = Array.from({ length: 14 }, (_, power) => (high / low > 300 ? [1] : [1, 3]).map((each) => each * 10 ** power));
      this.timeTicks = ticks.flat().filter((each) => each >= low && each <= high);
    } else {
      this.y = (time) => bottom - (time / high) * (bottom - top);
      const step = roundStep(high / 5);
      this.timeTicks = Array.from({ length: Math.floor(high / step) + 1 }, (_, at) => at * step);
    }
    const jobs = counting(this.set);
    const span = Math.max(jobs.at(-1).start - jobs[0].start, this.set.mean);
    this.start = Math.max(this.set.jobs[0].start, jobs[0].start - span / 4) - span / 40;
    this.end = jobs[0].start + span * 1.025;
    this.x = (time) => left + ((time - this.start) / (this.end - this.start)) * (this.canvas.clientWidth - left);
  }

  paintAxes(pen) {
    const { left, bottom } = JobsChart;
    const width = this.canvas.clientWidth;
    for (const time of this.timeTicks) {
      pen.fillStyle = theme.rule;
      pen.fillRect(left, Math.round(this.y(time)), width, 1);
      write(pen, time ? roundTime(time) : "0", left - 6, this.y(time), theme.faint, left, "right");
    }
    const step = roundStep(((this.end - this.start) * 85) / Math.max(width - left, 85));
    for (let time = Math.ceil(this.start / step) * step; this.x(time) < width - 28; time += step) {
      pen.fillStyle = theme.faint;
      pen.fillRect(Math.round(this.x(time)), bottom, 1, 5);
      write(pen, formatMoment(time + 0, step), this.x(time), bottom + 15, theme.faint, 85, "center");
    }
    pen.fillStyle = theme.faint;
    for (let x = left; x < width; x += 8) pen.fillRect(x, Math.round(this.y(this.set.mean)), 4, 1);
  }

  paint(set, setsOfScale, chosen) {
    this.set = set;
    const pen = freshPen(this.canvas, JobsChart.bottom + 26);
    this.fitScales(setsOfScale);
    this.paintAxes(pen);
    const circle = (job, radius, colour, isHollow) => {
      pen.beginPath();
      pen.arc(...this.placeOf(job), radius, 0, 2 * Math.PI);
      Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: 1.5 });
      if (isHollow) pen.stroke();
      else pen.fill();
    };
    // Among many, the slow ones stay large enough to be seen.
    const radiusOf = (job) => (set.jobs.length <= 200 || job.time > 2 * set.mean ? 4 : set.jobs.length > 2000 ? 1.5 : 2.5);
    for (const job of set.jobs) circle(job, radiusOf(job), theme.shown(palette.reasons[job.reason]), job.isStartUp);
    if (chosen?.set === set) circle(chosen, radiusOf(chosen) + 4, theme.ink, true);
  }
}

