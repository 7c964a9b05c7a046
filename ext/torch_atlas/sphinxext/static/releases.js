// Shows the difference between the two releases in the URL, from the rows that features/history/comparison.py packs.
document.querySelector("[data-atlas-widget=releases]").ariaBusy = "true";
// It waits for lookup.js, which a theme may load at the end of the page.
addEventListener("DOMContentLoaded", async () => {
  "use strict";
  const ROWS_OPEN = 100;
  // The number of the section whose rows are not changes.
  const NEWLY_LEFT = 0;
  const holds = (set, number) => Math.floor(set / 2 ** number) % 2 === 1;
  const place = document.querySelector("[data-atlas-widget=releases]");
  const { make, load, urlOf, loadSearcher } = window.atlasLookup;
  const lead = make("p", { class: "atlas-lead", role: "status" }, "Loading…");
  place.append(lead);
  async function loadFilter() {
    for (const name of ["spellings", "table-query", "table-rows"]) await load(`_static/atlas/${name}.js`);
  }
  let searcher;
  try {
    [searcher] = await Promise.all([loadSearcher(), load("_atlas/releases.js"), load("_atlas/python-operators.js"), loadFilter()]);
  } catch {
    lead.textContent = "The releases did not load. Reload the page.";
    place.ariaBusy = null;
    return;
  }
  const { releases, sections, rows, sources, pieces } = window.atlasReleases;
  const { Query, normal, downloadLinks, fitHeading } = window.atlasTables;
  const names = releases.map(([name]) => name);
  const format = (number) => number.toLocaleString("en");

  function shown(number) {
    if (typeof pieces[number] === "string") return pieces[number];
    const [tag, text, kind] = pieces[number];
    const entry = kind && searcher.named(text).find((each) => each.kind === kind);
    return entry ? make("a", { href: urlOf(entry) }, make(tag, {}, text)) : make(tag, {}, text);
  }

  function sourceLinks(key, pair) {
    const links = pair.filter((side) => sources[key][side]).map((side) => make("a", { href: releases[side][2] + sources[key][side] }, names[side]));
    return links.length ? [" (source: ", ...links.flatMap((link) => [", ", link]).slice(1), ")"] : [];
  }

  function tableRow([, , , [name, ...text], table], pair) {
    const change = [...text.map(shown), ...(table ? sourceLinks(`${pieces[name][1]} ${table}`, pair) : [])];
    return make("tr", {}, fitHeading(make("th", { scope: "row" }, shown(name))), make("td", {}, ...change));
  }

  function section(title, found, pair, isOpen) {
    const summary = make("summary", {}, make("strong", {}, title), `: ${format(found.length)}`);
    const fold = make("details", {}, summary);
    // Thousands of rows take long to lay out, so a section holds them only while it is open.
    const fill = () => {
      if (!fold.open) summary.nextSibling?.remove();
      if (!fold.open || summary.nextSibling) return;
      const head = make("thead", {}, make("tr", {}, ...["Name", "Change"].map((each) => make("th", { scope: "col" }, each))));
      const table = make("table", {}, head, make("tbody", {}, ...found.map((row) => tableRow(row, pair))));
      fold.append(make("div", { class: "atlas-table" }, make("div", { class: "atlas-scroll", tabindex: "0" }, table)));
    };
    fold.addEventListener("toggle", fill);
    fold.open = isOpen;
    fill();
    return fold;
  }

  const [from, to] = ["from", "to"].map((name) => make("select", { name }, ...names.map((each) => new Option(each))));
  const filter = make("input", { type: "search", name: "q", spellcheck: "false", autocapitalize: "off" });
  const [warning, content] = [make("p", { class: "atlas-warning", hidden: "" }), make("div", {})];
  const wordsOf = (number) => (typeof pieces[number] === "string" ? pieces[number] : pieces[number][1] || "; ");
  const valuesOf = ([, , , [name, ...change]]) => [wordsOf(name), change.map(wordsOf).join("")];
  const textOf = (row) => (row.text ??= normal(valuesOf(row).join("\n")));
  // Each section that has rows, as its title and those rows.
  let listed = [];

  function records() {
    const versions = [from, to].map((select) => releases[select.selectedIndex][1]);
    const lines = listed.flatMap(([title, own]) => own.map((row) => [...versions, title, ...valuesOf(row)]));
    return [["from", "to", "section", "name", "change"], ...lines];
  }

  const hint = make("span", {});
  const download = make("p", { class: "atlas-note" }, "Download these rows: ", ...downloadLinks("changes", records));

  function show() {
    const pair = [from.selectedIndex, to.selectedIndex];
    const all = rows.filter(([olds, news]) => holds(olds, pair[0]) && holds(news, pair[1]));
    const query = new Query(filter.value, all.map(textOf), true);
    const found = all.filter((row) => query.matches(row.text));
    const [total, matching] = [all, found].map((each) => each.filter((row) => !holds(row[2], NEWLY_LEFT)).length);
    const count = `${filter.value.trim() ? `${format(matching)} of ` : ""}${format(total)} change${total === 1 ? "" : "s"}`;
    const twice = found.filter((row) => sections.filter((_, number) => holds(row[2], number)).length > 1).length;
    const repeated = twice ? ` The section on Core ATen repeats ${format(twice)} of the new or deleted overloads.` : "";
    lead.textContent = `From torch ${releases[pair[0]][1]} to ${releases[pair[1]][1]}: ${count}.${repeated}`;
    hint.textContent = query.hints.join(" ");
    listed = sections.map((title, number) => [title, found.filter((row) => holds(row[2], number))]).filter(([, own]) => own.length);
    download.hidden = !listed.length;
    let room = ROWS_OPEN;
    content.replaceChildren(...listed.map(([title, own]) => section(title, own, pair, (room -= own.length) >= 0)));
  }

  // The part of the URL that the page shows.
  let shownFor;
  function restore() {
    const saved = new URLSearchParams((shownFor = location.search));
    const unknown = [];
    [from, to].forEach((select, side) => {
      // As for the command, a patch or a build stands for its release.
      const asked = saved.get(select.name);
      const number = names.indexOf(asked?.match(/^v?(\d+\.\d+)/)?.[1]);
      if (asked && number < 0) unknown.push(asked);
      select.selectedIndex = number < 0 ? names.length - 2 + side : number;
    });
    filter.value = saved.get(filter.name) ?? "";
    warning.hidden = !unknown.length;
    warning.textContent = `We have no record of ${unknown.join(" or ")}. These lists hold the releases that we have.`;
    show();
  }

  function choose(event) {
    const chosen = [from, to, filter].filter((each) => each.value).map((each) => [each.name, each.value]);
    history[event.target === filter ? "replaceState" : "pushState"](null, "", `?${new URLSearchParams(chosen)}`);
    restore();
  }

  const controls = make("div", { class: "atlas-controls" }, make("label", {}, "From ", from), make("label", {}, "To ", to), make("label", {}, "Filter ", filter));
  controls.addEventListener("input", choose);
  place.replaceChildren(controls, warning, lead, make("div", { class: "atlas-status" }, hint, download), content);
  // On this event folds.js opens the folds that the reader left open, and scrolls to where they were.
  function arrive() {
    restore();
    place.ariaBusy = null;
    dispatchEvent(new Event("atlas-filled"));
  }
  addEventListener("popstate", () => location.search === shownFor || arrive());
  arrive();
});
