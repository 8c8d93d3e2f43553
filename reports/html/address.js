// The view, as fields after the address's "#". So Back returns to the last one, and a link can be shared.
// docs/reports.md lists the fields. Each is a number.

const address = {
  listeners: [],
  amendment: undefined,

  parse(text) {
    const fields = [...new URLSearchParams(text.replace(/^#/, ""))].map(([name, value]) => [name, parseFloat(value)]);
    return Object.fromEntries(fields.filter(([, value]) => Number.isFinite(value)));
  },

  text(fields) {
    const given = Object.entries(fields).filter(([name, value]) => value !== undefined && (name !== "trace" || value > 0));
    return new URLSearchParams(given).toString();
  },

  // `show(fields, reveal)` gets that trace's views, and undefined where the address names none.
  listen(trace, show) { this.listeners.push({ trace, show }); },

  // By trace. The address names one trace's view, and the history's entry keeps those of the others.
  get views() {
    const fields = this.parse(location.hash);
    return { ...history.state, ...(Object.keys(fields).length > 0 && { [fields.trace ?? 0]: fields }) };
  },

  restore() {
    for (const { trace, show } of this.listeners) show(this.views[trace], false);
  },

  announce(reveal) {
    const named = this.parse(location.hash).trace ?? 0;
    for (const { trace, show } of this.listeners) if (trace === named) show(this.views[trace], reveal);
  },

  // A step that Back undoes.
  go(fields, reveal = false) {
    this.settle();
    const hash = `#${this.text(fields)}`;
    if (hash !== location.hash) history.pushState(this.views, "", hash);
    this.announce(reveal);
  },

  // Zooming and panning change the present step. Browsers limit how often, so it waits for a pause.
  amend(fields) {
    clearTimeout(this.amendment?.timer);
    this.amendment = { fields, timer: setTimeout(() => this.settle(), 150) };
  },

  settle() {
    if (this.amendment) history.replaceState(this.views, "", `#${this.text(this.amendment.fields)}`);
    this.forget();
  },

  forget() {
    clearTimeout(this.amendment?.timer);
    this.amendment = undefined;
  },

  start() {
    addEventListener("popstate", () => {
      this.forget();
      this.restore();
    });
    document.addEventListener("click", (event) => {
      const anchor = event.target.closest("a[href^='#']");
      if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.go(this.parse(anchor.hash), true);
    });
    // Of a link to one trace, the others show their first view.
    this.restore();
    if (location.hash) this.announce(true);
  },
};

