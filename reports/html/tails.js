// The share of jobs at or above each latency, on log axes.

function curveStyle(index) {
  const colours = palette.series;
  const dashes = ["none", "7 4", "2 3"][Math.floor(index / colours.length) % 3];
  return { fill: "none", stroke: colours[index % colours.length], "stroke-width": 2, "stroke-dasharray": dashes };
}

function tailPanel(figure, metric, title) {
  const [width, height, left, right, top, bottom] = [560, 270, 72, 535, 10, 225];
  // Clock error can put a latency at or below zero, where a log axis has no place.
  const tails = figure.curves.map((curve) =>
    curve[metric].filter(([ns]) => ns > 0).map(([ns, rank]) => [ns, rank / curve[metric].at(-1)[1]]));
  const points = tails.flat();
  if (points.length === 0) return "";
  const first = Math.floor(Math.log10(Math.min(...points.map(([ns]) => ns))));
  const last = Math.floor(Math.log10(Math.max(...points.map(([ns]) => ns)))) + 1;
  const rarest = Math.min(-1, Math.floor(Math.log10(Math.min(...points.map(([, share]) => share)))));
  const x = (ns) => left + ((Math.log10(ns) - first) / (last - first)) * (right - left);
  const y = (share) => top + (Math.log10(share) / rarest) * (bottom - top);

  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title });
  const rule = (x1, y1, x2, y2) => picture.append(svg("line", { x1, y1, x2, y2, stroke: "#d8dde3" }));
  const label = (text, place) => picture.append(svg("text", { "text-anchor": "middle", ...place }, text));
  for (let power = first; power <= last; ++power) {
    rule(x(10 ** power), top, x(10 ** power), bottom);
    label(roundTime(10 ** power), { x: x(10 ** power), y: bottom + 18 });
  }
  // Within two decades, their ends alone would say too little.
  for (let power = first; power < last && last - first <= 2; ++power) {
    for (const ns of [2 * 10 ** power, 5 * 10 ** power]) {
      rule(x(ns), top, x(ns), bottom);
      label(roundTime(ns), { x: x(ns), y: bottom + 18 });
    }
  }
  for (let power = 0; power >= rarest; --power) {
    rule(left, y(10 ** power), right, y(10 ** power));
    const percent = (100 * 10 ** power).toFixed(Math.max(0, -power - 2));
    label(`${percent}%`, { x: left - 6, y: y(10 ** power) + 4, "text-anchor": "end" });
  }
  label(title, { x: (left + right) / 2, y: height - 6 });
  label(`share of ${figure.sample}s at or above`, { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` });
  tails.forEach((tail, index) => {
    if (tail.length === 0) return;
    const style = curveStyle(index);
    const steps = tail.map(([ns, share]) => `V${y(share).toFixed(1)}H${x(ns).toFixed(1)}`).join("");
    const [cx, cy] = [x(tail[0][0]), y(tail[0][1])];
    picture.append(svg("path", { d: `M${cx} ${cy}${steps}`, ...style }, svg("title", {}, figure.curves[index].label)));
    // Rings of several sizes show where two curves coincide.
    picture.append(svg("circle", { cx, cy, r: 2 + 1.5 * (index % 4), fill: "none", stroke: style.stroke, "stroke-width": 1.5 }));
  });
  return picture;
}

function showTails(host, figures) {
  for (const figure of figures) {
    const keys = figure.curves.map((curve, index) => {
      const line = svg("svg", { width: 28, height: 9 }, svg("path", { d: "M0 4H23", ...curveStyle(index) }));
      const samples = (curve.start_latency.at(-1)?.[1] ?? 0).toLocaleString("en");
      const count = `${samples} ${figure.sample}${samples === "1" ? "" : "s"}`;
      return html("span", {}, line, curve.label ? `${curve.label} (${count})` : count);
    });
    const from = figure.sample === "job" ? "release" : "launch";
    const panels = [
      tailPanel(figure, "start_latency", `start latency: from ${from} to start`),
      tailPanel(figure, "response", `response: from ${from} to end`),
    ];
    host.append(html("figure", {}, html("h3", {}, figure.title), html("div", { class: "legend" }, ...keys),
      html("div", { class: "panels" }, ...panels)));
  }
}

