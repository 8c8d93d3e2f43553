// Draws each widget from the JSON inside it. A trace's jobs come before its timeline, which uses them.

const widgets = { shares: showShares, jobs: showJobs, timeline: showTimeline, tails: showTails };

for (const host of document.querySelectorAll("[data-widget]")) {
  widgets[host.dataset.widget](host, JSON.parse(host.querySelector("script").textContent));
}
address.start();
