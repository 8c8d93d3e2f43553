// A trace's jobs: the chart of one set, its ranks, and a menu of the other sets. A click opens a job on the timeline.

const jobsOfTraces = new Map();

class Jobs {
  constructor(host, data) {
    Object.assign(this, readJobs(data), { compared: data.compared });
    this.set = this.sets[0];
    const open = (job) => address.go({ trace: data.trace, job: job.id }, true);
    this.chart = new JobsChart(open);
    this.grids = [
      new RanksGrid("How late each rank came, by its own doing", "late", palette.reasons.contention, open),
      new RanksGrid("How long its path waited for other ranks", "waited", palette.reasons.pageable, open),
    ];
    const change = () => address.go({ trace: data.trace, job: this.sets[this.choice.selectedIndex].shown });
    this.choice = html("select", { "aria-label": "Whose jobs", change }, ...this.sets.map((set) => html("option", {}, set.title)));
    this.choice.hidden = this.sets.length === 1;
    this.caption = html("span", { class: "faint" });
    this.legend = html("div", { class: "legend" });
    this.ranks = html("div", { class: "panels" }, ...this.grids.map((grid) => grid.figure));
    host.append(html("div", { class: "controls" }, this.choice, this.caption), this.chart.canvas, this.legend, this.ranks);
    // The answer has said all there is of a single job.
    host.closest("section").hidden = this.byId.size === 1 && !this.compared;
  }

  choose(job) {
    this.chosen = job;
    this.set = job?.set ?? this.set;
    for (const each of this.peers()) each.paint();
  }

  // Those whose charts have the same scale.
  peers() { return this.compared ? [...jobsOfTraces.values()] : [this]; }

  paint() {
    const { set } = this;
    if (this.legend.closest("section").hidden) return;
    this.choice.selectedIndex = this.sets.indexOf(set);
    this.caption.textContent = "How long each job took, by when it began. " +
      `The dashed line is the mean, ${formatTime(set.mean)}. Click a point to open it.`;
    const setsOfScale = this.peers().map((each) => each.set);
    this.chart.paint(set, setsOfScale, this.chosen);
    const reasons = [...new Set(set.jobs.map((job) => job.reason))];
    this.legend.replaceChildren(
      ...reasons.map((name) => swatch(palette.reasons[name], name === "compute" ? "no wait takes a tenth of it" : `loses most to ${name}`)),
      set.jobs.some((job) => job.isStartUp) ? "○ start-up, which may lie off the scales" : "");
    this.ranks.hidden = set.threads.every((thread) => thread.rank === null);
    if (!this.ranks.hidden) for (const grid of this.grids) grid.paint(set, setsOfScale, this.chosen);
  }
}

// Scripts can reach it as the host element's `jobs`.
function showJobs(host, data) {
  host.jobs = new Jobs(host, data);
  jobsOfTraces.set(data.trace, host.jobs);
  theme.draw(() => host.jobs.paint());
}

