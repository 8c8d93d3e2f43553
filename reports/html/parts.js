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

// Returns a function that writes nanoseconds in the unit that suits them, with so many significant digits.
function timeFormat(minimumSignificantDigits, maximumSignificantDigits) {
  const { format } = new Intl.NumberFormat("en", { notation: "engineering", minimumSignificantDigits, maximumSignificantDigits });
  return (ns) => {
    const [value, power] = format(ns).split("E");
    const unit = { 3: "µs", 6: "ms", 9: "s" }[power];
    return unit ? `${value} ${unit}` : power > 9 ? `${Math.round(ns / 1e9)} s` : `${Math.round(ns)} ns`;
  };
}

const formatTime = timeFormat(3, 3);
const roundTime = timeFormat(1, 6); // for an axis: "10 µs", not "10.0 µs"

