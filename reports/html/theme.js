// Colours, in the reader's light or dark theme. page.css has the theme's own; the palette is made for white.

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

function channelsOf(colour) {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

function brightnessOf(colour) {
  const [red, green, blue] = channelsOf(colour);
  return 0.3 * red + 0.59 * green + 0.11 * blue;
}

function mixed(colour, other, share) {
  const others = channelsOf(other);
  const channels = channelsOf(colour).map((each, at) => Math.round(each + (others[at] - each) * share));
  return `#${channels.map((each) => each.toString(16).padStart(2, "0")).join("")}`;
}

// Greys change places with their opposites, and other dark colours are lightened.
function onDark(colour) {
  const [channels, brightness] = [channelsOf(colour), brightnessOf(colour)];
  if (Math.max(...channels) - Math.min(...channels) < 25) return mixed("#f0f3f6", "#22272e", brightness / 255);
  return mixed(colour, "#ffffff", Math.max(0, (115 - brightness) / (255 - brightness)));
}

const inkOn = (colour) => (brightnessOf(colour) > 125 ? "#000000" : "#ffffff");

const theme = {
  shown: (colour) => (darkScheme.matches ? onDark(colour) : colour),

  read() {
    const style = getComputedStyle(document.documentElement);
    for (const name of ["paper", "ink", "faint", "rule", "panel"]) this[name] = style.getPropertyValue(`--${name}`).trim();
  },

  // Now, and whenever the theme or the window's width changes.
  draw(paint) {
    const again = () => {
      this.read();
      paint();
    };
    again();
    darkScheme.addEventListener("change", again);
    addEventListener("resize", again);
  },
};

// For an element of the class "fill".
function fillStyle(colour) {
  return `--light: ${colour}; --on-light: ${inkOn(colour)}; --dark: ${onDark(colour)}; --on-dark: ${inkOn(onDark(colour))};`;
}

function swatch(colour, ...label) {
  return html("span", {}, html("span", { class: "swatch fill", style: fillStyle(colour) }), ...label);
}

