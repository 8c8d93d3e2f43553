// Bars that are cut into named parts, such as a job's time by reason.

const colourOfPart = (part) => palette.reasons[part.name] ?? palette.gpu[part.name];
const totalOf = (parts) => parts.reduce((sum, part) => sum + part.time, 0);

// `full` is the time that would fill the width.
function shareBar(title, parts, full = totalOf(parts)) {
  const total = totalOf(parts);
  const figures = (part) => `${formatTime(part.time)} (${formatShare(part.time / total)})`;
  const pieces = parts.map((part) => {
    const style = `${fillStyle(colourOfPart(part))} width: ${(100 * part.time) / total}%`;
    const piece = html("div", { class: "fill", style }, html("span", {}, part.name));
    addTip(piece, () => [`${part.name}: ${figures(part)}`, part.meaning]);
    return piece;
  });
  // The slivers are named by their tips alone.
  const keys = parts.filter((part) => part.time >= total / 200).map((part) => {
    const key = swatch(colourOfPart(part), `${part.name} ${figures(part)}`);
    addTip(key, () => [part.meaning]);
    return key;
  });
  return html("figure", { class: "shares" }, html("figcaption", {}, title),
    html("div", { class: "bar", style: `width: ${(100 * total) / full}%` }, ...pieces),
    html("div", { class: "legend" }, ...keys));
}

function showShares(host, bars) {
  const full = Math.max(...bars.map((bar) => totalOf(bar.parts)));
  host.append(...bars.map((bar) => shareBar(bar.title, bar.parts, full)));
}

