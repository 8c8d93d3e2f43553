// The share of jobs at or above each latency, on log axes.

function curveStyle(index) {
  const colours = palette.series;
  const dashes = ["none", "7 4", "2 3"][Math.floor(index / colours.length) % 3];
  return { fill: "none", stroke: theme.shown(colours[index % colours.length]), "stroke-width": 2, "stroke-dasharray": dashes };
}

function tailPanel(figure, metric, title, width) {
  const [height, left, right, top, bottom] = [270, 72, width - 25, 10, 225];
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

  const picture = svg("svg", { width, height, role: "img", "aria-label": title });
  const rule = (x1, y1, x2, y2, kind = "rule") => picture.append(svg("line", { x1, y1, x2, y2, class: kind }));
  const label = (text, place) => picture.append(svg("text", { "text-anchor": "middle", ...place }, text));
  const decade = x(10) - x(1); // in pixels
  const labelled = decade > 160 ? [1, 2, 5] : decade > 100 ? [1, 3] : [1];
  for (let power = first; power <= last; ++power) {
    for (let digit = 1; digit <= (power < last ? 9 : 1); ++digit) {
      const ns = digit * 10 ** power;
      rule(x(ns), bottom, x(ns), bottom + (digit === 1 ? 7 : 4), "tick");
      if (!labelled.includes(digit) || (power - first) % Math.ceil(46 / decade) !== 0) continue;
      rule(x(ns), top, x(ns), bottom);
      label(roundTime(ns), { x: x(ns), y: bottom + 20 });
    }
  }
  for (let power = 0; power >= rarest; --power) {
    rule(left, y(10 ** power), right, y(10 ** power));
    for (let digit = 2; digit <= 9 && power < 0; ++digit) rule(left - 3, y(digit * 10 ** power), left, y(digit * 10 ** power), "tick");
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
    picture.append(svg("path", { d: `M${cx} ${cy}${steps}`, ...style }));
    // Rings of several sizes show where two curves coincide.
    picture.append(svg("circle", { cx, cy, r: 2 + 1.5 * (index % 4), fill: "none", stroke: style.stroke, "stroke-width": 1.5 }));
  });
  const corners = tails.flatMap((tail, index) =>
    tail.map(([ns, share]) => ({ ns, share, x: x(ns), y: y(share), curve: figure.curves[index].label })));
  showNearestCorner(picture, corners, figure.sample);
  return picture;
}

function showNearestCorner(picture, corners, sample) {
  const ring = picture.appendChild(svg("circle", { r: 0, class: "ring" }));
  const { format } = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 3 });
  picture.addEventListener("pointerleave", () => ring.setAttribute("r", 0));
  addTip(picture, (event) => {
    const box = picture.getBoundingClientRect();
    const distance = (corner) => Math.hypot(box.left + corner.x - event.clientX, box.top + corner.y - event.clientY);
    const corner = corners.reduce((best, each) => (distance(each) < distance(best) ? each : best));
    filled(ring, { cx: corner.x, cy: corner.y, r: 5 }, []);
    return [corner.curve, `${format(corner.share)} of ${sample}s: ${formatTime(corner.ns)} or more`];
  });
}

function tailFigure(figure, room) {
  const keys = figure.curves.map((curve, index) => {
    const line = svg("svg", { width: 28, height: 9 }, svg("path", { d: "M0 4H23", ...curveStyle(index) }));
    const count = counted(curve.start_latency.at(-1)?.[1] ?? 0, figure.sample);
    return html("span", {}, line, curve.label ? `${curve.label} (${count})` : count);
  });
  // The tables' start_latency and response are a job's, so an op's go by other names.
  const [toStart, toEnd] = figure.sample === "job"
    ? ["start latency: from release to start", "response: from release to end"]
    : ["launch latency: from launch to start", "from launch to end"];
  const width = Math.floor(room >= 864 ? (room - 24) / 2 : room);
  return html("figure", {}, html("h3", {}, figure.title), html("div", { class: "legend" }, ...keys),
    html("div", { class: "panels" },
      tailPanel(figure, "start_latency", toStart, width),
      tailPanel(figure, "response", toEnd, width)));
}

function showTails(host, figures) {
  theme.draw(() => host.replaceChildren(...figures.map((figure) => tailFigure(figure, host.clientWidth))));
}

