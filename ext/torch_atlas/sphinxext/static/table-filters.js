// A large table: its controls, their state in the URL, and the part of its rows that is on screen.
(() => {
  "use strict";
  const { make, View, Rows, downloadLinks, JOINT } = atlasTables;
  // Laying out rows is what takes time. A keystroke shows a screenful, a pause a batch, and scrolling further batches.
  const [ROWS_WHILE_TYPING, CELLS_WHILE_TYPING] = [20, 240];
  const ROWS_IN_A_BATCH = 200;
  const PAUSE_MS = 300;
  // In letters, the most that a word, the name of a row and a whole cell count for in the width of their column.
  const [LONGEST_WORD, LONGEST_NAME, LONGEST_TEXT] = [24, 34, 160];
  const LETTER_PX = 7.4;
  const PADDING = 3;
  // In letters. A table that would like more room than this scrolls sideways rather than get less.
  const NARROWEST = 86;
  const DIFFERING = "One works and another does not. An unknown result counts as neither.";

  const choice = (values, first = "any") => make("select", {}, new Option(first, ""), ...values.map((value) => new Option(value, value)));
  const button = (label, onclick, properties) => make("button", { type: "button", onclick, ...properties }, label);
  const ruler = make("canvas").getContext("2d");
  const format = (number) => number.toLocaleString("en");
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const usual = (lengths) => lengths.sort((a, b) => a - b)[Math.floor(0.93 * lengths.length)] ?? 0;
  const longestWord = (text) => Math.max(...text.split(" ").map((word) => word.length));

  class FilteredView extends View {
    constructor(root, data, prefix) {
      super(root);
      Object.assign(this, { data, prefix, rows: new Rows(data, this.isGrid), inputs: new Map(), dressed: new Map(), sort: 0 });
      this.rowOf = new Map(this.elements.map((element, index) => [element, this.rows.all[index]]));
      this.body.replaceChildren();
      this.addControls();
      this.addStatus();
      this.addPaging();
      if (!this.isGrid) this.addSorting();
      this.restore();
      if (!this.isGrid) new ResizeObserver(() => this.shareWidth()).observe(root.firstChild);
    }

    addControls() {
      const bar = make("div", { className: "atlas-controls" });
      const add = (key, label, input) => {
        this.inputs.set(key.toLowerCase(), input);
        input.addEventListener("input", () => this.update(key === "q"));
        if (input.type === "checkbox") this.differing = make("label", {}, input, label);
        else bar.append(make("label", {}, label, input));
        return input;
      };
      const { layers, layerAxis, compared, columnAxis, cellFilters } = this.data;
      const box = add("q", "Filter", make("input", { type: "search", spellcheck: false, autocapitalize: "off" }));
      // Taking thousands of rows off the screen would hold up the first keystroke.
      box.addEventListener("focus", () => this.body.rows.length > 2 * ROWS_IN_A_BATCH && this.update());
      if (layers.length > 1) this.layerInput = add(layerAxis, layerAxis, choice(layers.slice(1), layers[0]));
      this.layerInput?.classList.add("layer");
      const titles = compared.map((place) => this.titles[place + 1]);
      if (titles.length > 1) this.columnInput = add(columnAxis, columnAxis, choice(titles));
      this.markInputs = Object.entries(cellFilters).map(([label, marks]) => add(label, label, choice(marks)));
      this.facetInputs = this.rows.facets().map(([facet, values]) => [facet, add(facet, facet, choice(values))]);
      if (titles.length > 1) {
        add("with", "Compare with", choice(titles, "all"));
        add("differ", "only where they differ", make("input", { type: "checkbox" }));
      }
      this.root.prepend(bar);
    }

    addStatus() {
      this.count = make("output");
      this.clear = button("Clear", () => {
        this.fill(new URLSearchParams());
        this.inputs.get("q").focus();
      });
      this.hint = make("span");
      this.whole = this.root.querySelector(".atlas-downloads");
      // The page links to compressed files, for tools and for readers without JavaScript.
      this.whole?.replaceChildren("Download all: ", ...downloadLinks(this.data.name, () => this.rows.allRecords()));
      this.partLabel = make("span");
      const shown = () => this.rows.records(this.found, this.layer, this.isHidden.slice(1).flatMap((isHidden, place) => (isHidden ? [] : place)));
      this.part = make("p", { className: "atlas-note" }, this.partLabel, ...downloadLinks(`${this.data.name || this.data.unit}-filtered`, shown));
      this.root.firstChild.after(make("div", { className: "atlas-status" }, this.count, this.differing, this.clear, this.hint, this.part, this.whole));
    }

    addPaging() {
      this.more = button("", () => this.showUpTo(Infinity));
      this.empty = make("p", { className: "atlas-note" });
      this.frame.after(make("div", { className: "atlas-paging" }, this.more, this.empty));
      this.frame.addEventListener("scroll", () => {
        const { scrollTop, scrollHeight, clientHeight } = this.frame;
        if (scrollTop && scrollHeight - scrollTop < 2 * clientHeight) this.showUpTo(this.shown + ROWS_IN_A_BATCH);
      });
      addEventListener("beforeprint", () => this.showUpTo(Infinity));
    }

    addSorting() {
      this.headings.forEach((heading, column) => {
        const sort = () => {
          this.sort = this.sort === column + 1 ? -this.sort : column + 1;
          this.update();
        };
        heading.append(button("", sort, { ariaLabel: `Sort by ${this.titles[column]}` }));
      });
    }

    value(key) {
      const input = this.inputs.get(key);
      return input?.type === "checkbox" ? (input.checked ? "1" : "") : (input?.value ?? "");
    }

    restore() {
      const saved = new URLSearchParams(location.search);
      // Another name for the chosen column.
      if (saved.has(`${this.prefix}compare`)) saved.set(this.prefix + this.data.columnAxis.toLowerCase(), saved.get(`${this.prefix}compare`));
      this.fill(saved);
    }

    fill(saved) {
      for (const [key, input] of this.inputs) {
        const value = saved.get(this.prefix + key) ?? "";
        if (input.type === "checkbox") input.checked = value === "1";
        else input.value = !input.options || [...input.options].some((option) => option.value === value) ? value : "";
      }
      const sort = Number(saved.get(`${this.prefix}sort`));
      this.sort = !this.isGrid && this.headings[Math.abs(sort) - 1] ? sort : 0;
      this.update();
    }

    save() {
      const url = new URL(location.href);
      for (const key of [...this.inputs.keys(), "sort", "compare"]) {
        const value = key === "sort" ? this.sort : this.value(key);
        if (value) url.searchParams.set(this.prefix + key, value);
        else url.searchParams.delete(this.prefix + key);
      }
      if (url.href !== location.href) history.replaceState(history.state, "", url);
    }

    wishes() {
      const { compared, columnAxis, facets } = this.data;
      const [place, other] = [this.columnInput, this.inputs.get("with")].map((input) => compared[input?.selectedIndex - 1]);
      const chosen = [...new Set([place, other])].filter((each) => each !== undefined);
      // Where rows say which columns list them, choosing a column keeps those rows, unless it is being compared.
      const isListing = chosen.length === 1 && !this.value("differ") && facets.some((each) => Object.hasOwn(each, columnAxis));
      const lists = [...this.facetInputs, ...(isListing ? [[columnAxis, this.columnInput]] : [])];
      return {
        query: this.rows.query(this.value("q")),
        layer: this.layerInput?.selectedIndex ?? 0,
        facets: lists.map(([facet, input]) => [facet, input.value]).filter(([, value]) => value),
        place,
        chosen,
        marks: this.markInputs.map((input) => input.value).filter(Boolean),
        differing: this.value("differ") ? (chosen.length === 2 ? chosen : compared) : null,
        sort: this.sort,
      };
    }

    update(isTyping = false) {
      const wishes = this.wishes();
      this.found = this.rows.select(wishes);
      this.layer = wishes.layer;
      this.close();
      if (!isTyping) this.arrangeColumns(wishes.chosen);
      this.body.replaceChildren();
      this.shown = 0;
      this.showUpTo(isTyping ? Math.min(ROWS_WHILE_TYPING, Math.ceil(CELLS_WHILE_TYPING / this.headings.length)) : ROWS_IN_A_BATCH);
      if (isTyping) this.timer = setTimeout(() => this.showUpTo(ROWS_IN_A_BATCH), PAUSE_MS);
      this.report(wishes);
      if (this.frame.scrollTop) this.frame.scrollTop = 0;
      this.save();
    }

    report(wishes) {
      const { unit, layers } = this.data;
      const isFiltered = [...this.inputs.keys()].some((key) => this.value(key));
      this.count.textContent = `${format(this.found.length)} of ${format(this.rows.all.length)} ${unit}`;
      const isAboutWorking = wishes.differing && this.found.every((row) => row.layers[this.layer].every((cell) => !cell.group && !cell.verdict.includes("apart")));
      this.hint.textContent = [...wishes.query.hints, ...(isAboutWorking ? [DIFFERING] : [])].join(" ");
      this.clear.hidden = !isFiltered && !this.sort;
      this.part.hidden = !this.found.length || (this.clear.hidden && Boolean(this.whole));
      this.partLabel.textContent = `Download ${this.found.length === 1 ? "this one" : `these ${format(this.found.length)}`}: `;
      this.empty.hidden = this.found.length > 0;
      if (this.empty.hidden) return;
      const elsewhere = layers.filter((_, layer) => this.rows.select({ ...wishes, layer }).length);
      const where = elsewhere.length ? ` There are some under ${this.data.layerAxis}: ${elsewhere.join("; ")}.` : "";
      this.empty.textContent = `No ${unit} match.${where}`;
    }

    /** While two columns are compared, the others are hidden. */
    arrangeColumns(chosen) {
      this.isHidden = this.headings.map((_, column) => chosen.length === 2 && column > 0 && !chosen.includes(column - 1));
      this.arrangement = `${this.layer} ${chosen}`;
      this.headings.forEach((heading, column) => {
        heading.hidden = this.isHidden[column];
        heading.classList.toggle("chosen", chosen.includes(column - 1));
        heading.ariaSort = column + 1 === Math.abs(this.sort) ? (this.sort > 0 ? "ascending" : "descending") : null;
      });
      this.table.tHead.classList.toggle("paired", chosen.length === 2);
      if (!this.isGrid) return this.shareWidth();
      const labels = new Set([...new Set(this.rows.all.map((row) => row.layers[this.layer] ?? []))].flatMap((line) => line.map((cell) => cell.value)));
      for (const mark of this.marks) mark.element.hidden = !labels.has(mark.label);
    }

    /** Fixed widths keep the columns still as the rows change. Each gets its words whole, and long texts the rest. */
    shareWidth() {
      const columns = [...this.headings.keys()].filter((column) => !this.isHidden[column]);
      const lengths = (column) => this.samples[column].map((text) => text.length);
      const least = columns.map((column) => {
        // A name is harder to read on two lines than a sentence is.
        const unbroken = column ? Math.min(usual(this.samples[column].map(longestWord)), LONGEST_WORD) : Math.min(usual(lengths(column)), LONGEST_NAME);
        return Math.max(unbroken, longestWord(this.titles[column]) + PADDING) + PADDING;
      });
      const wanted = columns.map((column, index) => {
        const mean = sum(lengths(column).map((length) => Math.min(length, LONGEST_TEXT))) / this.sampled;
        const typical = Math.max(mean, this.titles[column].length + PADDING);
        return Math.max(typical + PADDING - least[index], least[index] / 8);
      });
      const room = (this.frame.clientWidth || this.root.closest(".atlas").clientWidth) / LETTER_PX;
      const floors = columns.map((column) => this.floorOf(column));
      const starts = least.map((each, index) => Math.max(each, floors[index]));
      const total = Math.max(room, sum(floors), Math.min(sum(starts), NARROWEST));
      // Where there is too little room the cells wrap more, but no heading does so inside a word.
      const shares = total < sum(starts) ? starts.map((each, index) => each - floors[index]) : wanted;
      const widths = starts.map((each, index) => each + ((total - sum(starts)) * shares[index]) / sum(shares));
      columns.forEach((column, index) => (this.headings[column].style.width = `${(100 * widths[index]) / total}%`));
      this.table.style.setProperty("--atlas-least", `${sum(starts) * LETTER_PX}px`);
      this.table.style.setProperty("--atlas-narrowest", `${Math.max(sum(floors), Math.min(sum(starts), NARROWEST)) * LETTER_PX}px`);
    }

    /** In letters, the width below which a heading of this column would have to break inside a word. */
    floorOf(column) {
      const { fontWeight, fontSize, fontFamily, paddingLeft, paddingRight } = getComputedStyle(this.headings[column]);
      ruler.font = `${fontWeight} ${fontSize} ${fontFamily}`;
      const title = Math.max(...this.titles[column].split(" ").map((word) => ruler.measureText(word).width));
      this.longestJoint ??= this.elements.reduce((most, row) => Math.max(most, longestWord(row.cells[0].textContent.split(JOINT).join(" "))), 0);
      const name = column ? 0 : Math.min(this.longestJoint, LONGEST_WORD) + PADDING;
      return Math.max((title + parseFloat(paddingLeft) + parseFloat(paddingRight) + 1) / LETTER_PX, name);
    }

    showUpTo(limit) {
      clearTimeout(this.timer);
      const added = this.found.slice(this.shown, limit).map((row) => this.elementOf(row));
      this.body.append(...added);
      this.shown += added.length;
      this.more.hidden = this.found.length <= Math.max(this.shown, ROWS_IN_A_BATCH);
      this.more.textContent = `Show all ${format(this.found.length)}`;
      this.finishShowing();
    }

    elementOf(row) {
      const element = this.elements[row.index];
      if (this.dressed.get(row) === this.arrangement) return element;
      if (!this.dressed.has(row)) this.dress(element);
      this.dressed.set(row, this.arrangement);
      row.layers[this.layer].forEach(({ value }, place) => {
        const cell = element.cells[place + 1] ?? element.insertCell();
        if (this.isGrid) this.paint(cell, this.marks.find(({ label }) => label === value));
        cell.hidden = this.isHidden[place + 1];
        if (this.data.compared.includes(place)) cell.classList.toggle("chosen", this.headings[place + 1].classList.contains("chosen"));
      });
      return element;
    }

    dress(element) {
      // It names the layer that is shown without JavaScript.
      if (this.isGrid) element.cells[0].querySelector(":scope > small")?.remove();
      super.dress(element);
      for (const rest of element.querySelectorAll("td .atlas-more")) {
        rest.replaceWith(" ", button(rest.textContent.trim(), null, { className: "atlas-more", ariaExpanded: "false" }));
      }
    }

    describe(cell) {
      const place = cell.cellIndex - 1;
      const row = this.rowOf.get(cell.parentElement);
      const { value, note } = row.layers[this.layer][place];
      if (!this.isGrid) return [make("p", {}, make("strong", {}, `${this.titles[place + 1]}: `), value)];
      const { layers, meanings, placeholders } = this.data;
      const filledIn = Object.entries(placeholders).reduce((text, [word, texts]) => text.replaceAll(word, () => texts[place]), note);
      return super.describe(cell, { layer: layers[this.layer], meaning: meanings[value], note: filledIn, evidence: this.rows.evidence(row, row.layers[this.layer][place]) });
    }
  }

  addEventListener("DOMContentLoaded", () => {
    // The state of each is in the URL under its number. Named tables come first, so that theirs does not move.
    const roots = ["[data-name]", "[data-rows]"].flatMap((kind) => [...document.querySelectorAll(`.atlas [data-filters]${kind}`)]);
    roots.forEach((root, index) => {
      const data = root.atlasRows ?? JSON.parse(root.dataset.rows ?? "null");
      // A page that was saved without its files still shows its rows.
      if (data?.rows.length === root.querySelector("tbody").rows.length) new FilteredView(root, data, index ? `t${index + 1}-` : "");
      else new View(root).showAll();
    });
  });
})();
