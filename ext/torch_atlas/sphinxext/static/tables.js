// Filters and sorts the large tables, keeps that state in the URL, and opens folded parts that a link leads into.
(() => {
  "use strict";
  // Laying out a thousand rows takes longer than a keystroke may, so the rest follow once typing stops.
  const ROWS_AT_ONCE = 30;
  const PAUSE_MS = 300;
  // A grid has so many cells that all its rows would take seconds. More follow as the reader scrolls.
  const GRID_ROWS_AT_ONCE = 200;

  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const choice = (values, first = "any") => make("select", {}, new Option(first, ""), ...values.map((value) => new Option(value, value)));
  const collator = new Intl.Collator("en", { numeric: true });
  const asNumber = (text) => (/^-?[\d,]+(\.\d+)?$/.test(text) ? Number(text.replaceAll(",", "")) : NaN);

  class Table {
    constructor(root, prefix) {
      this.root = root;
      this.prefix = prefix;
      this.body = root.querySelector("tbody");
      this.headings = [...root.querySelectorAll("thead th")];
      this.titles = this.headings.map((heading) => heading.textContent);
      this.rows = this.readRows();
      this.ordered = this.rows;
      this.comparable = (this.rows[0]?.groups ?? []).flatMap((group, column) => (group < 0 ? [] : [column]));
      this.inputs = new Map();
      this.addControls();
      this.restore();
    }

    readRows() {
      const combinations = JSON.parse(this.root.dataset.facets);
      return [...this.body.rows].map((element) => {
        const [facets, groups] = combinations[element.dataset.f];
        const cells = [...element.cells].map((cell) => cell.textContent.trim());
        return { element, facets, groups, cells, text: cells.join(" ").toLowerCase() };
      });
    }

    addControls() {
      const bar = make("div", { className: "atlas-controls" });
      const add = (key, label, input) => {
        this.inputs.set(key, input);
        input.addEventListener("input", () => this.update(key === "q"));
        bar.append(input.type === "checkbox" ? make("label", {}, input, ` ${label}`) : make("label", {}, `${label} `, input));
      };
      add("q", "Filter", make("input", { type: "search" }));
      this.addFilters(add);
      this.count = make("output");
      bar.append(this.count);
      this.root.prepend(bar);
      this.addSorting();
    }

    addFilters(add) {
      this.facets = [...new Set(this.rows.flatMap((row) => Object.keys(row.facets)))].filter((facet) => {
        const values = [...new Set(this.rows.flatMap((row) => row.facets[facet] ?? []))].sort(collator.compare);
        if (values.length > 1) add(facet.toLowerCase(), facet, choice(values));
        return values.length > 1;
      });
      if (this.comparable.length > 1) {
        const names = this.comparable.map((column) => this.titles[column]);
        add("compare", "Compare", choice(names));
        add("with", "with", choice(names));
        add("differ", "only where they differ", make("input", { type: "checkbox" }));
      }
    }

    addSorting() {
      this.headings.forEach((heading, column) => {
        const button = make("button", { type: "button", ariaLabel: `Sort by ${this.titles[column]}` }, "↕");
        button.addEventListener("click", () => {
          this.sortBy(this.sort === column + 1 ? -this.sort : column + 1);
          this.update();
        });
        heading.append(button);
      });
    }

    value(key) {
      const input = this.inputs.get(key);
      return input?.type === "checkbox" ? (input.checked ? "1" : "") : (input?.value ?? "");
    }

    restore() {
      const saved = new URLSearchParams(location.search);
      for (const [key, input] of this.inputs) {
        const value = saved.get(this.prefix + key) ?? "";
        if (input.type === "checkbox") input.checked = value === "1";
        else if (!input.options || [...input.options].some((option) => option.value === value)) input.value = value;
      }
      const sort = Number(saved.get(`${this.prefix}sort`));
      if (this.headings[Math.abs(sort) - 1]) this.sortBy(sort);
      this.update();
    }

    /** `sort` is a column counted from 1, and negative for descending order. */
    sortBy(sort) {
      this.sort = sort;
      const column = Math.abs(sort) - 1;
      const compare = (a, b) => asNumber(a) - asNumber(b) || collator.compare(a, b);
      this.ordered = [...this.rows].sort((a, b) => Math.sign(sort) * compare(a.cells[column], b.cells[column]));
      this.body.append(...this.ordered.map((row) => row.element));
      this.headings.forEach((heading, index) => {
        heading.ariaSort = index === column ? (sort > 0 ? "ascending" : "descending") : null;
        heading.lastChild.textContent = index === column ? (sort > 0 ? "↑" : "↓") : "↕";
      });
    }

    /** Hides the other columns while two are compared, and returns those that are shown. */
    comparedColumns() {
      const pair = [this.value("compare"), this.value("with")];
      const shown = pair.every(Boolean) ? this.comparable.filter((column) => pair.includes(this.titles[column])) : this.comparable;
      if (String(shown) !== String(this.shownColumns ?? this.comparable)) {
        for (const row of this.root.querySelectorAll("tr")) {
          // The remark after the compared columns is about all of them.
          for (const cell of [...row.cells].slice(1)) cell.hidden = shown !== this.comparable && !shown.includes(cell.cellIndex);
        }
      }
      return (this.shownColumns = shown);
    }

    matching(words) {
      const chosen = this.facets.map((facet) => [facet, this.value(facet.toLowerCase())]).filter(([, value]) => value);
      const columns = this.comparedColumns();
      const mustDiffer = this.value("differ");
      return this.ordered.filter(
        (row) =>
          words.every((word) => row.text.includes(word)) &&
          chosen.every(([facet, value]) => row.facets[facet]?.includes(value)) &&
          (!mustDiffer || new Set(columns.map((column) => row.groups[column])).size > 1),
      );
    }

    update(isTyping = false) {
      const words = this.value("q").toLowerCase().replaceAll("::", ".").replaceAll("torch.ops.", "").split(/[\s+]+/).filter(Boolean);
      const matching = this.matching(words);
      clearTimeout(this.timer);
      this.show(isTyping ? matching.slice(0, ROWS_AT_ONCE) : matching);
      if (isTyping && matching.length > ROWS_AT_ONCE) this.showInSteps(matching, ROWS_AT_ONCE, PAUSE_MS);
      const format = (number) => number.toLocaleString("en");
      this.count.textContent = `${format(matching.length)} of ${format(this.rows.length)} ${this.root.dataset.unit}`;
      this.save();
    }

    showInSteps(rows, shown, delay) {
      this.timer = setTimeout(() => {
        const more = shown + 10 * ROWS_AT_ONCE;
        this.show(rows.slice(0, more));
        if (more < rows.length) this.showInSteps(rows, more, 20);
      }, delay);
    }

    show(rows) {
      const shown = new Set(rows);
      for (const row of this.rows) {
        if (row.element.hidden === shown.has(row)) row.element.hidden = !shown.has(row);
      }
    }

    save() {
      const url = new URL(location.href);
      for (const key of [...this.inputs.keys(), "sort"]) {
        const value = key === "sort" ? this.sort : this.value(key);
        if (value) url.searchParams.set(this.prefix + key, value);
        else url.searchParams.delete(this.prefix + key);
      }
      if (url.href !== location.href) history.replaceState(null, "", url);
    }
  }

  /** It shows one layer at a time, and its filters are about cells: a mark is sought in the chosen column alone. */
  class Grid extends Table {
    readRows() {
      this.grid = JSON.parse(this.root.dataset.grid);
      this.columns = this.headings.map(() => make("col"));
      this.body.parentElement.prepend(make("colgroup", {}, ...this.columns));
      this.more = make("button", { type: "button", onclick: () => this.showUpTo(Infinity) });
      const frame = this.root.querySelector(".atlas-scroll");
      frame.after(make("div", { className: "atlas-controls" }, this.more));
      frame.addEventListener("scroll", () => {
        if (!this.more.hidden && frame.scrollHeight - frame.scrollTop < 2 * frame.clientHeight) this.showUpTo(this.limit + GRID_ROWS_AT_ONCE);
      });
      this.root.classList.add("scripted");
      return [...this.body.rows].map((element) => ({
        element,
        layers: this.grid.patterns[element.dataset.f],
        text: element.cells[0].textContent.toLowerCase(),
      }));
    }

    addFilters(add) {
      const { axes, layers, marks } = this.grid;
      const lists = [choice(layers.slice(1), layers[0]), choice(this.titles.slice(1)), choice(Object.values(marks).map(([, label]) => label))];
      axes.forEach((axis, index) => add(axis.toLowerCase(), axis, lists[index]));
      add("against", `Where that ${axes[1].toLowerCase()} differs from`, choice(this.titles.slice(1)));
    }

    addSorting() {}

    sortBy() {}

    matching(words) {
      const [layerName, title, label] = this.grid.axes.map((axis) => this.value(axis.toLowerCase()));
      const column = title ? this.titles.indexOf(title, 1) : 0;
      const other = column && this.value("against") ? this.titles.indexOf(this.value("against"), 1) : 0;
      this.layer = Math.max(this.grid.layers.indexOf(layerName), 0);
      for (const list of [this.columns, this.headings]) list.forEach((each, index) => each.classList.toggle("chosen", index > 0 && [column, other].includes(index)));
      const isWanted = (key) => !label || this.grid.marks[key][1] === label;
      this.limit = GRID_ROWS_AT_ONCE;
      return (this.found = this.rows.filter((row) => {
        const keys = row.layers[this.layer];
        if (other && keys[column - 1] === keys[other - 1]) return false;
        return words.every((word) => row.text.includes(word)) && [...(column ? keys.charAt(column - 1) : keys)].some(isWanted);
      }));
    }

    showUpTo(limit) {
      clearTimeout(this.timer);
      this.limit = limit;
      this.show(this.found);
    }

    show(wanted) {
      const rows = wanted.slice(0, this.limit);
      this.more.hidden = this.found.length <= this.limit;
      this.more.textContent = `Show all ${this.found.length.toLocaleString("en")}`;
      for (const row of rows.filter((each) => each.painted !== this.layer)) {
        row.painted = this.layer;
        [...row.layers[this.layer]].forEach((key, index) => {
          const [sign, title, className] = this.grid.marks[key];
          Object.assign(row.element.cells[index + 1], { title, className }).firstChild.data = sign;
        });
      }
      super.show(rows);
    }
  }

  function revealTarget() {
    let id = location.hash.slice(1);
    try {
      id = decodeURIComponent(id);
    } catch {
      return;
    }
    const target = document.getElementById(id);
    if (!target?.closest("details")) return;
    for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    target.scrollIntoView();
  }

  document.querySelectorAll(":is(.atlas-table, .atlas-grid)[data-name]").forEach((root, index) => {
    new (root.dataset.grid ? Grid : Table)(root, index ? `t${index + 1}-` : "");
  });
  addEventListener("hashchange", revealTarget);
  revealTarget();
})();
