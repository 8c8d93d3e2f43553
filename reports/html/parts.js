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

function swatch(colour, label) {
  return html("span", {}, html("span", { class: "swatch", style: `background: ${colour}` }), label);
}

// The unit that suits so many nanoseconds, as [its size, its name].
function timeUnit(ns) {
  return [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([size]) => Math.abs(ns) >= size * 0.9995) ?? [1, "ns"];
}

function formatTime(ns) {
  const [size, name] = timeUnit(ns);
  const value = ns / size;
  return `${size === 1 || value >= 999.5 ? Math.round(value) : value.toPrecision(3)} ${name}`;
}

// For an axis: "10 µs", not "10.0 µs".
function roundTime(ns) {
  const [size, name] = timeUnit(ns);
  return `${Number((ns / size).toPrecision(6))} ${name}`;
}

