// The mouse, the fingers and the keys that move a timeline.

// The wheel alone scrolls the page. A pinch on a touchpad arrives as Ctrl and the wheel.
function listenToWheel(timeline) {
  const { canvas, picture } = timeline;
  canvas.addEventListener("wheel", (event) => {
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (event.ctrlKey || event.metaKey) {
      timeline.zoom(Math.exp((event.deltaY * pixels) / 300), picture.timeAt(Math.max(event.offsetX, picture.left)));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      timeline.pan(((event.deltaX || event.deltaY) * pixels) / picture.width);
    } else {
      return;
    }
    event.preventDefault();
  }, { passive: false });
}

function listenToPointer(timeline) {
  const { canvas, picture } = timeline;
  let press;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    press = { x: event.clientX, dragged: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!press || (!press.dragged && Math.abs(event.clientX - press.x) <= 3)) return;
    timeline.pan((press.x - event.clientX) / picture.width);
    press = { x: event.clientX, dragged: true };
  });
  canvas.addEventListener("pointerup", (event) => {
    if (press && !press.dragged) timeline.select(picture.barAt(event.offsetX, event.offsetY));
  });
  canvas.addEventListener("lostpointercapture", () => { press = undefined; });
  addTip(canvas, (event) => {
    const bar = picture.barAt(event.offsetX, event.offsetY);
    return bar && tipOf(bar);
  });
}

const timelineKeys = {
  "+": (timeline) => timeline.zoom(0.5),
  "=": (timeline) => timeline.zoom(0.5),
  "-": (timeline) => timeline.zoom(2),
  ArrowLeft: (timeline) => timeline.pan(-0.2),
  ArrowRight: (timeline) => timeline.pan(0.2),
  p: (timeline) => timeline.stepJob(-1),
  n: (timeline) => timeline.stepJob(1),
  Escape: (timeline) => timeline.select(undefined),
};

// Wherever the focus is, the keys go to the timeline that has most of the window, or is nearest to it.
document.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(timelineKeys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  // A menu keeps its letters, and a table that is too wide its arrows.
  if (event.target.closest("select") ? /^\w$|Escape/.test(event.key) : event.target.closest(".table")) return;
  const inWindow = (host) => Math.min(host.getBoundingClientRect().bottom, innerHeight) - Math.max(host.getBoundingClientRect().top, 0);
  const [host] = [...document.querySelectorAll("[data-widget=timeline]")].sort((a, b) => inWindow(b) - inWindow(a));
  if (!host) return;
  event.preventDefault();
  timelineKeys[event.key](host.timeline);
});

