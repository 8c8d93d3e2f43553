// Draws each widget from the JSON inside it.

const widgets = { tails: showTails, timeline: showTimeline };

for (const host of document.querySelectorAll("[data-widget]")) {
  widgets[host.dataset.widget](host, JSON.parse(host.querySelector("script").textContent));
}
