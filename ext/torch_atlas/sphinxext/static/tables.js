// What every table gets: coloured marks, a cell's detail on a click or a key, and labels for a phone.
// table-filters.js builds on it for the large ones.
(() => {
  "use strict";
  const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
  const NUMBER = /^[-−]?[\d,]+(\.\d+)?$/;
  const PHONE = matchMedia("(max-width: 40em)");
  const ROWS_SAMPLED = 200;
  // A table with longer cells than this has no room on a phone, so there each row becomes a list.
  const LONGEST_UNSTACKED = 18;

  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  };

  // A name may wrap after a dot or an underscore, and a very long run of letters also before a capital.
  const JOINT = /(?<=[A-Za-z0-9][._])(?=\w)|(?=[A-Z])(?<=(?=[A-Za-z0-9]{18})[A-Za-z0-9]*[a-z])/;

  /** Without these, a name that does not fit would wrap inside a word. */
  function breakAtJoints(element) {
    for (const child of [...element.childNodes]) {
      if (child.nodeType !== Node.TEXT_NODE) breakAtJoints(child);
      else if (JOINT.test(child.data)) child.replaceWith(...child.data.split(JOINT).flatMap((part) => [make("wbr"), part]).slice(1));
    }
  }

  /** A column that takes the width of its names would shrink around their joints, so there only a very long name gets them. */
  function fitHeading(heading, hasSetWidth) {
    if (hasSetWidth || PHONE.matches || /\w{40}|\S{48}/.test(heading.textContent)) breakAtJoints(heading);
    return heading;
  }

  /** Names stay whole as long as their table fits. */
  const overflows = new ResizeObserver((entries) => {
    const frames = entries.map(({ target }) => target).filter((frame) => PHONE.matches || frame.scrollWidth > frame.clientWidth);
    // Not while the browser reports sizes, as this changes them.
    requestAnimationFrame(() => {
      for (const frame of frames) {
        frame.querySelectorAll("tbody th").forEach(breakAtJoints);
        frame.classList.toggle("tight", !PHONE.matches);
      }
    });
  });

  class View {
    constructor(root) {
      this.root = root;
      this.frame = root.querySelector(".atlas-scroll");
      this.table = root.querySelector("table");
      this.body = this.table.tBodies[0];
      this.headings = [...this.table.tHead.rows[0].cells];
      this.titles = this.headings.map((heading) => heading.textContent.trim());
      this.elements = [...this.body.rows];
      this.isGrid = root.classList.contains("atlas-grid");
      this.marks = [...root.querySelectorAll(".atlas-legend [data-mark]")].map((element) => {
        const [sign, ...words] = element.textContent.split(" ");
        return { element, sign, label: words.join(" "), looks: element.dataset.mark };
      });
      if (this.isGrid) this.table.setAttribute("role", "grid");
      else this.measure();
      this.body.addEventListener("click", (event) => this.clicked(event));
      this.body.addEventListener("keydown", (event) => this.pressed(event));
    }

    /** Notes the texts of some rows in each column, and what follows from them. */
    measure() {
      const step = Math.ceil(this.elements.length / ROWS_SAMPLED);
      const rows = this.elements.filter((_, index) => index % step === 0);
      this.sampled = rows.length;
      this.samples = this.headings.map((_, column) => rows.map((row) => row.cells[column].textContent.trim()).filter(Boolean));
      this.isNumeric = this.samples.map((texts, column) => column > 0 && texts.filter((text) => NUMBER.test(text)).length > 0.7 * texts.length);
      this.headings.forEach((heading, column) => heading.classList.toggle("number", this.isNumeric[column]));
      this.root.toggleAttribute("data-stacks", this.samples.slice(1).flat().some((text) => text.length > LONGEST_UNSTACKED));
    }

    showAll() {
      for (const row of this.elements) {
        this.dress(row);
        if (this.isGrid) row.querySelectorAll("td").forEach((cell) => this.paint(cell, this.markOf(cell)));
      }
      if (!this.isGrid) overflows.observe(this.frame);
      this.finishShowing();
    }

    finishShowing() {
      this.root.toggleAttribute("data-ready", true);
      if (this.isGrid && !this.body.contains(this.current)) this.makeCurrent(this.body.querySelector("td:not([hidden])"));
    }

    dress(row) {
      fitHeading(row.cells[0], this.isGrid || "filters" in this.root.dataset);
      for (const cell of this.isGrid ? [] : row.querySelectorAll("td")) {
        cell.dataset.label = this.titles[cell.cellIndex];
        if (this.isNumeric[cell.cellIndex]) cell.className = "number";
        if (!cell.firstElementChild && !cell.textContent.trim()) cell.replaceChildren();
      }
    }

    markOf(cell) {
      return this.marks.find((mark) => (cell.title ? mark.label === cell.title : mark.sign === cell.textContent.trim()));
    }

    paint(cell, mark) {
      Object.assign(cell, { textContent: mark.sign, title: mark.label, ariaLabel: mark.label, className: "" });
      cell.dataset.mark = mark.looks;
    }

    /** One cell of a grid is a stop for Tab, and the arrow keys lead to the others. */
    makeCurrent(cell) {
      this.current?.removeAttribute("tabindex");
      this.current = cell;
      if (cell) cell.tabIndex = 0;
    }

    clicked({ target }) {
      const cell = target.closest(this.isGrid ? "td" : "td:has(button.atlas-more)");
      if (!cell || target.closest("a, .atlas-detail") || !(this.isGrid || target.matches("button"))) return;
      if (this.isGrid) this.moveTo(cell, false);
      this.toggle(cell);
    }

    pressed(event) {
      const { key, target } = event;
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (key === "Escape" && this.opened) {
        (this.isGrid ? this.opened : this.opened.querySelector("button")).focus();
        this.close();
      } else if (target !== this.current) return;
      else if (key === "Enter" || key === " ") this.toggle(target);
      else if (key in STEPS) this.moveTo(this.neighbour(target, ...STEPS[key]), Boolean(this.opened));
      else return;
      event.preventDefault();
      // Sphinx turns the page on an arrow key.
      event.stopPropagation();
    }

    neighbour(cell, down, right) {
      const rows = [...this.body.rows].filter((row) => row !== this.detail);
      const beside = [...cell.parentElement.querySelectorAll("td:not([hidden])")];
      return (down ? rows[rows.indexOf(cell.parentElement) + down]?.cells[cell.cellIndex] : beside[beside.indexOf(cell) + right]) ?? cell;
    }

    moveTo(cell, withDetail) {
      this.makeCurrent(cell);
      if (withDetail && cell !== this.opened) this.toggle(cell);
      cell.focus();
    }

    /** The detail opens below its row. */
    toggle(cell) {
      const wasOpen = cell === this.opened;
      this.close();
      if (wasOpen) return;
      this.opened = cell;
      const content = make("div", { role: "status" }, ...this.describe(cell));
      const colSpan = this.headings.filter((heading) => !heading.hidden).length;
      this.detail = make("tr", { className: "atlas-detail" }, make("td", { colSpan }, content));
      cell.parentElement.after(this.detail);
      this.announce(true);
      content.scrollIntoView({ block: "nearest", behavior: "instant" });
    }

    close() {
      if (!this.opened) return;
      this.detail.remove();
      this.announce(false);
      this.opened = null;
    }

    announce(isOpen) {
      (this.isGrid ? this.opened : this.opened.querySelector("button")).ariaExpanded = String(isOpen);
    }

    describe(cell, { layer, meaning, note, evidence } = cell.dataset) {
      const heading = cell.parentElement.cells[0];
      const own = heading.querySelector("a")?.href;
      const href = evidence?.startsWith("#") ? new URL(evidence, own ?? location).href : evidence || own;
      const title = `${heading.textContent.trim()} · ${this.titles[cell.cellIndex]}${layer ? ` · ${layer}` : ""}`;
      const mark = Object.assign(this.marks.find(({ label }) => label === cell.title).element.cloneNode(true), { hidden: false });
      // The evidence may be far above its script, so what the cell says goes along.
      const onclick = ({ target }) => evidence && self.atlasLookup?.carry(target.href, `${title}: ${cell.title}`, [[note ?? ""]]);
      return [
        make("p", {}, make("strong", {}, title), " ", mark, meaning && ` ${meaning}`),
        note && make("p", {}, note),
        href && make("p", {}, make("a", { href, onclick }, "All evidence, on its page")),
      ];
    }
  }

  addEventListener("DOMContentLoaded", () => {
    for (const root of document.querySelectorAll(".atlas div:is(.atlas-table, .atlas-grid):not([data-filters])")) new View(root).showAll();
  });
  Object.assign((self.atlasTables ??= {}), { make, View, fitHeading, JOINT, NUMBER });
})();
