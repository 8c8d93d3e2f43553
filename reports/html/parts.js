// The small pieces that the widgets are made of. Text enters the page only as text nodes, never as markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

// A function among the attributes listens for the event of that name.
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// A link to a view of the page.
function link(fields, ...children) {
  return html("a", { href: `#${new URLSearchParams(fields)}` }, ...children);
}

// Shows beside the pointer the lines that `linesAt(event)` returns, if any.
function addTip(target, linesAt) {
  const tip = document.querySelector(".tip") ?? document.body.appendChild(html("div", { class: "tip", role: "tooltip", hidden: "" }));
  target.addEventListener("pointermove", (event) => {
    const lines = event.buttons ? undefined : linesAt(event);
    tip.hidden = !lines;
    target.style.cursor = lines && target.tagName === "CANVAS" ? "pointer" : "";
    if (!lines) return;
    tip.replaceChildren(...lines.map((line) => html("div", {}, line)));
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, document.documentElement.clientWidth - tip.offsetWidth - 4))}px`;
    tip.style.top = `${event.clientY + (event.clientY + tip.offsetHeight + 20 > innerHeight ? -tip.offsetHeight - 8 : 16)}px`;
  });
  for (const name of ["pointerleave", "pointerdown"]) target.addEventListener(name, () => { tip.hidden = true; });
}

// Sizes and clears the canvas, and returns a pen that draws in CSS pixels.
function freshPen(canvas, height) {
  canvas.style.height = `${height}px`;
  // Browsers give up on a taller canvas.
  const density = Math.min(devicePixelRatio, 30000 / height);
  [canvas.width, canvas.height] = [Math.round(canvas.clientWidth * density), Math.round(height * density)];
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.fillStyle = theme.paper;
  pen.fillRect(0, 0, canvas.clientWidth + 1, height);
  return pen;
}

// Cut to fit, or left out.
function write(pen, words, x, y, colour, room = Infinity, align = "left") {
  if (room < 22) return;
  let shown = words;
  for (let length = Math.min(words.length, Math.floor(room / 4)); pen.measureText(shown).width > room;)
    shown = `${words.slice(0, --length)}…`;
  Object.assign(pen, { fillStyle: colour, textAlign: align });
  pen.fillText(shown, x, y);
}

// The smallest of 1, 2, 5, 10, 20 and so on that is at least `least`.
function roundStep(least) {
  return [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
}

// As C++ does, it rounds an exact tie to the even digit. Or else a figure could differ from a sentence's.
function fixed(value, decimals) {
  const scaled = value * 10 ** decimals;
  const isTie = Number.isInteger(value * 2 ** (decimals + 1)) && scaled % 1 === 0.5;
  return (isTie ? (2 * Math.round(scaled / 2)) / 10 ** decimals : value).toFixed(decimals);
}

// [value, unit]
function inUnit(ns) {
  const units = ["ns", "µs", "ms", "s"];
  let value = ns;
  for (; value >= 999.5 && units.length > 1; value /= 1000) units.shift();
  return [value, units[0]];
}

// With three digits, as text/units.cpp writes it.
function formatTime(ns) {
  const [value, unit] = inUnit(ns);
  return `${fixed(value, unit === "ns" || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${unit}`;
}

// For an axis: "10 µs", not "10.0 µs".
function roundTime(ns) {
  const [value, unit] = inUnit(ns);
  return `${Number(value.toPrecision(6))} ${unit}`;
}

// A moment of the recording, with the digits that tell it from another `step` away.
function formatMoment(ns, step = 1000) {
  return `${(ns / 1e9).toFixed(Math.min(Math.max(0, 9 - Math.floor(Math.log10(step))), 9))} s`;
}

// As in the report's sentences, neither a little nor nearly all may read as none or all.
function formatShare(share) {
  const percent = 100 * share;
  const nearAnEnd = (percent > 0 && percent < 0.95) || (percent > 99.05 && percent < 100 - 1e-9);
  if (nearAnEnd && (percent < 0.05 || percent > 99.95)) return percent < 1 ? "under 0.1%" : "over 99.9%";
  return `${fixed(percent, nearAnEnd ? 1 : 0)}%`;
}

function counted(count, singular) {
  return `${count.toLocaleString("en")} ${singular}${count === 1 ? "" : "s"}`;
}

// The first of the sorted items of which `isReached` holds, as an index.
function firstWhere(items, isReached) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isReached(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

// [1, 2, 3, 4] in twos is [[1, 2], [3, 4]].
function inGroupsOf(size, numbers) {
  return Array.from({ length: numbers.length / size }, (_, at) => numbers.slice(at * size, (at + 1) * size));
}

