// The search box. Every page loads this; what finds and ranks the results is loaded at its first use.
(() => {
  "use strict";
  const PAUSE_MS = 150;
  const CARRIED = "atlas-answer";
  const PARTS = ["search_rules", "search_names", "search_calls", "search", "text_search", "search_results"];
  const SCRIPTS = [...PARTS.map((name) => `_static/atlas/${name}.js`), "_atlas/lookup-index.js"];
  const root = new URL("../../", document.currentScript.src);
  const main = document.querySelector("main article") ?? document.querySelector("article, [role=main], main") ?? document.body;
  const [resultsPlace, pagePlace, themePlace] = ["results", "lookup", "sidebar"].map((name) => document.querySelector(`[data-atlas-widget=${name}]`));
  // They come with the index.
  let [searcher, results] = [null, null];

  function make(tag, attributes, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  function urlOf(entry, anchor) {
    const id = anchor || entry.anchor;
    return new URL(id ? `${entry.page}#${id}` : entry.page, root).href;
  }

  const loading = new Map();
  function load(path) {
    const start = (onload, onerror) => document.head.append(Object.assign(make("script", { src: new URL(path, root) }), { onload, onerror }));
    if (!loading.has(path)) loading.set(path, new Promise(start));
    return loading.get(path);
  }

  // The index is large, so only a reader who needs it loads it.
  async function loadSearcher() {
    await Promise.all(SCRIPTS.map(load));
    return (searcher ??= window.atlasSearcher(window.atlasRules, window.atlasIndex));
  }

  const input = make("input", {
    type: "search",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    "aria-label": "Search for an operator, a Python call, an error message or any words",
  });
  const list = resultsPlace
    ? make("div", { id: "search-results", class: "atlas-all-results" })
    : make("div", { id: "atlas-results", role: "listbox", "aria-label": "Results", hidden: "" });
  const status = make("p", { role: "status" });
  const box = make("div", { class: "atlas-lookup", role: "search", "aria-label": "Reference" }, input, status, list);
  let selected = 0;
  let wantsFirst = false;
  let waiting = 0;
  let hasFailed = false;

  function select(index) {
    const options = [...list.children];
    selected = (index + options.length) % options.length;
    options.forEach((option, place) => option.setAttribute("aria-selected", place === selected));
    input.setAttribute("aria-activedescendant", options[selected].id);
    if (index) options[selected].scrollIntoView({ block: "nearest" });
    else list.scrollTop = 0;
  }

  function setOpen(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
    if (!isOpen) input.removeAttribute("aria-activedescendant");
  }

  function showList(keepsPlace) {
    const { rows, lacksText } = results.shortList(input.value);
    const option = (row, place) => Object.assign(results.link(row, { id: `atlas-result-${place}`, role: "option", tabindex: "-1" }), { row });
    list.replaceChildren(...rows.map(option));
    setOpen(rows.length > 0);
    if (rows.length) select(keepsPlace ? selected : 0);
    else selected = 0;
    return lacksText;
  }

  function showAll() {
    const { sections, lacksText } = results.wholeList(input.value, (task) => setTimeout(task, 2 * PAUSE_MS));
    list.replaceChildren(...sections);
    const url = new URL(location.href);
    url.search = input.value.trim() && new URLSearchParams({ q: results.inUrl(input.value) });
    history.replaceState(history.state, "", url);
    return lacksText;
  }

  function say(text, isBusy = false) {
    if (status.textContent !== text) status.textContent = text;
    status.classList.toggle("atlas-busy", Boolean(text && isBusy));
  }

  function update(keepsPlace = false) {
    if (!results) return hasFailed || say(input.value.trim() ? "Loading the index…" : "", true);
    clearTimeout(waiting);
    const lacksText = resultsPlace ? showAll() : showList(keepsPlace);
    const isEmpty = input.value.trim() && !list.children.length;
    if (isEmpty) say(lacksText ? "Searching…" : "No results. Nothing has that name, and no page has all those words.", lacksText);
    else say(resultsPlace && !list.children.length ? "No results yet. Type a name, an error message or any words." : "");
    if (lacksText) waiting = setTimeout(addText, PAUSE_MS, input.value);
    if (wantsFirst && list.children.length) list.querySelector("a").click();
    wantsFirst &&= Boolean(lacksText && isEmpty);
  }

  function complain() {
    hasFailed = true;
    say("The index did not load. Reload the page.");
  }

  function addText(query) {
    const isWanted = () => query === input.value && (resultsPlace || (document.activeElement === input && !(list.hidden && list.children.length)));
    results.prepare(query).then(() => isWanted() && update(true), complain);
  }

  function start() {
    update();
    loadSearcher().then(() => {
      results = window.atlasResults({ make, load, urlOf, searcher });
      box.dataset.ready = "";
      update();
    }, complain);
  }

  // No page can hold the answer to every message, so the answer goes along to the page that it leads to.
  function carryNote([title, line], url) {
    carry(url, title, searcher.linked(line).map(([text, named]) => [text, named && urlOf(named)]));
  }

  /** Has the page at `url` show a note at its anchor. Each piece is a text and, for a link, its URL. */
  function carry(url, title, pieces) {
    const answer = { url, title, pieces };
    if (url.split("#")[0] === location.href.split("#")[0] && url.includes("#")) return setTimeout(showAnswer, 0, answer);
    try {
      sessionStorage.setItem(CARRIED, JSON.stringify(answer));
    } catch {
      // Storage is switched off. The reader has seen the answer in the list.
    }
  }

  function carried() {
    try {
      const answer = JSON.parse(sessionStorage.getItem(CARRIED));
      sessionStorage.removeItem(CARRIED);
      return answer;
    } catch {
      return null;
    }
  }

  function showAnswer(answer, scrolls = true) {
    if (answer?.url !== location.href) return;
    history.replaceState({ ...history.state, [CARRIED]: answer }, "");
    document.querySelector(".atlas-answer")?.remove();
    const text = answer.pieces.map(([piece, href]) => (href ? make("a", { href }, piece) : piece));
    const note = make("p", { class: "atlas-answer", role: "note" }, make("strong", {}, answer.title), ...text);
    const target = document.getElementById(location.hash.slice(1)) ?? main.querySelector("section");
    const heading = target?.querySelector(":scope > :is(h1, h2, h3, h4)");
    if (heading) heading.after(note);
    else (target?.closest("details, .atlas-table, dl, ul, p") ?? target ?? main.firstChild).before(note);
    if (heading || !target || !location.hash) return;
    // The browser goes to the anchor again and again while the page loads, so the anchor has to leave room.
    const above = target.getBoundingClientRect().top - note.getBoundingClientRect().top;
    target.style.scrollMarginTop = `calc(${above}px + 4.5rem)`;
    if (scrolls) target.scrollIntoView();
  }

  function addListKeys() {
    for (const pair of Object.entries({ role: "combobox", "aria-controls": list.id, "aria-expanded": "false" })) input.setAttribute(...pair);
    input.addEventListener("keydown", (event) => {
      if (event.isComposing) return;
      if (list.hidden) {
        wantsFirst = event.key === "Enter";
        return wantsFirst || event.key === "ArrowDown" ? update() : undefined;
      }
      if (event.key === "ArrowDown" || event.key === "ArrowUp") select(selected + (event.key === "ArrowDown" ? 1 : -1));
      else if (event.key === "Enter") list.children[selected].click();
      else if (event.key === "Escape") setOpen(false);
      else return;
      event.preventDefault();
    });
    // Safari does not focus a link that is clicked, so the box would close first.
    list.addEventListener("mousedown", (event) => event.preventDefault());
    list.addEventListener("click", () => setOpen(false));
    input.addEventListener("click", () => list.hidden && update());
    input.addEventListener("blur", () => setOpen(false));
  }

  function focusOnSlash(event) {
    const isTyping = event.target.closest?.("input, textarea, select, [contenteditable]");
    if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    input.focus();
    input.select();
  }

  // A theme may hide its sidebar in a narrow window.
  const sidebarShows = matchMedia(themePlace?.dataset.media ?? "all");
  function place() {
    const parent = resultsPlace ?? pagePlace ?? (sidebarShows.matches ? themePlace : null) ?? main;
    const hint = parent === themePlace ? "Search" : "Operator, Python call, error message or topic";
    input.placeholder = ownsSlash ? `${hint} (/)` : hint;
    if (box.parentElement !== parent) parent.prepend(box);
  }

  // On a project's own pages, the key belongs to its theme's search.
  const ownsSlash = resultsPlace || pagePlace || themePlace || document.querySelector(".atlas-section");
  // While capturing, ahead of Sphinx's own use of the key.
  if (ownsSlash) addEventListener("keydown", focusOnSlash, true);
  input.addEventListener("input", () => update());
  list.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    const note = link?.row.note?.();
    if (note) carryNote(note, link.href);
  });
  if (!resultsPlace) addListKeys();
  sidebarShows.addEventListener("change", place);
  place();

  // Elsewhere this parameter is for a table's filter, or for the theme's search.
  const takesQuery = resultsPlace || pagePlace || (themePlace && !main.querySelector("div.atlas-table, .atlas-grid, [data-atlas-widget]"));
  input.value = (takesQuery && new URLSearchParams(location.search).get("q")) || "";
  if (input.value || resultsPlace) {
    input.focus();
    start();
  } else input.addEventListener("focus", start, { once: true });

  const arriving = carried();
  showAnswer(arriving ?? history.state?.[CARRIED], Boolean(arriving));
  window.atlasLookup = { make, load, urlOf, loadSearcher, carry };
})();
