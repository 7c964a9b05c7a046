// The lookup box. search.js finds what it shows.
(() => {
  "use strict";
  const MOST_SHOWN = 12;
  const MOST_IN_A_CALL = 6;
  const BADGES = { exact: "= exact", observed: "→ observed", guess: "? guess" };
  const CARRIED = "atlas-answer";
  const root = new URL("../../", document.currentScript.src);
  // It comes with the index.
  let searcher = null;
  let shown = [];

  function make(tag, attributes, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  const input = make("input", {
    type: "search",
    role: "combobox",
    placeholder: "Operator, Python call or error message (/)",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    "aria-label": "Look up an operator, a Python call or an error message",
    "aria-controls": "atlas-results",
    "aria-expanded": "false",
  });
  const list = make("div", { id: "atlas-results", role: "listbox", "aria-label": "Results", hidden: "" });
  const status = make("p", { role: "status" });
  const box = make("div", { class: "atlas-lookup" }, input, list, status);
  let selected = 0;
  let wantsFirst = false;

  function select(index) {
    const options = [...list.children];
    selected = (index + options.length) % options.length;
    options.forEach((option, place) => option.setAttribute("aria-selected", place === selected));
    input.setAttribute("aria-activedescendant", options[selected].id);
    if (index) options[selected].scrollIntoView({ block: "nearest" });
  }

  function setOpen(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
    if (isOpen) select(0);
    else input.removeAttribute("aria-activedescendant");
  }

  function urlOf(entry, anchor) {
    const id = anchor || entry.anchor;
    return new URL(id ? `${entry.page}#${id}` : entry.page, root).href;
  }

  // A guess has no line: it may be about something else than the reader asked for.
  function linesOf({ entry, match, line, form, unseen }) {
    if (match === "guess") return [];
    if (!form) return [line, entry.verdict];
    const caveat = unseen.length ? `Not tried with ${unseen.join(", ")}. Unless that is the default, it may change this.` : "";
    if (match === "observed") return [`Export records it for ${form.label}`, entry.verdict];
    const more = form.overloads.length - MOST_IN_A_CALL;
    const operators = form.overloads.slice(0, MOST_IN_A_CALL).join(", ") + (more > 0 ? ` and ${more} more` : "");
    return [line, `${form.label}${operators && ` → ${operators}`}${form.line && ` · ${form.line}`}`, caveat];
  }

  function option(hit, place) {
    const { entry, match, via } = hit;
    const link = { id: `atlas-result-${place}`, role: "option", tabindex: "-1", href: urlOf(entry, hit.anchor), "data-match": match };
    const isPage = entry.kind === "page";
    return make(
      "a",
      link,
      make("b", {}, isPage ? via : entry.name),
      isPage ? " " : ` ${searcher.tagOf(entry.kind)} `,
      make("span", { class: "atlas-match" }, BADGES[match] ?? `! ${isPage ? "error" : via}`),
      ...linesOf(hit).filter(Boolean).map((line) => make("small", {}, line)),
    );
  }

  function update() {
    if (!searcher) return;
    shown = [];
    const listed = new Set();
    for (const hit of searcher.search(input.value)) {
      // All that a text names is shown. What is merely near it only fills the list.
      if (shown.length >= MOST_SHOWN && hit.isNeighbour) break;
      // An operator stands for its default overload.
      const { name } = hit.entry;
      if (!hit.isNeighbour || !name.endsWith(".default") || !listed.has(name.slice(0, -".default".length))) shown.push(hit);
      listed.add(name);
    }
    list.replaceChildren(...shown.map(option));
    status.textContent = input.value.trim() && !shown.length ? "Nothing has that name." : "";
    setOpen(shown.length > 0);
  }

  // The index is large, so only a reader who uses the box loads it.
  async function loadIndex() {
    const load = (path) =>
      new Promise((onload, onerror) => document.head.append(Object.assign(make("script", { src: new URL(path, root) }), { onload, onerror })));
    try {
      await Promise.all([load("_static/atlas/search.js"), load("_atlas/lookup-index.js")]);
    } catch {
      status.textContent = "The index did not load. Reload the page.";
      return;
    }
    searcher = window.atlasSearcher(window.atlasRules, window.atlasIndex);
    box.dataset.ready = "";
    update();
    if (wantsFirst) list.firstChild?.click();
  }

  // No page can hold the answer to every message, so the answer goes along to the page that it leads to.
  function carry({ entry, match, via, line }, url) {
    const pieces = searcher.linked(line).map(([text, named]) => [text, named && urlOf(named)]);
    const title = match === "error" ? `${entry.kind === "page" ? "" : `${entry.name}: `}${via}` : line.startsWith(via) ? "" : via;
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
    const target = document.getElementById(location.hash.slice(1)) ?? box.parentElement.querySelector("section");
    const heading = target?.querySelector(":scope > :is(h1, h2, h3, h4)");
    if (heading) heading.after(note);
    else (target?.closest("details, .atlas-table, dl, ul, p") ?? target ?? box).before(note);
    if (heading || !target || !location.hash) return;
    // The browser goes to the anchor again and again while the page loads, so the anchor has to leave room.
    const above = target.getBoundingClientRect().top - note.getBoundingClientRect().top;
    target.style.scrollMarginTop = `calc(${above}px + 4.5rem)`;
    if (scrolls) target.scrollIntoView();
  }

  input.addEventListener("focus", loadIndex, { once: true });
  input.addEventListener("input", update);
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !searcher) wantsFirst = true;
    if (list.hidden) return event.key === "ArrowDown" ? update() : undefined;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") select(selected + (event.key === "ArrowDown" ? 1 : -1));
    else if (event.key === "Enter") list.children[selected].click();
    else if (event.key === "Escape") setOpen(false);
    else return;
    event.preventDefault();
  });
  // Safari does not focus a link that is clicked, so the box would close first.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    const hit = shown[[...list.children].indexOf(link)];
    if (hit?.line) carry(hit, link.href);
    setOpen(false);
  });
  input.addEventListener("blur", () => setOpen(false));
  // While capturing, ahead of Sphinx's own use of the key.
  addEventListener(
    "keydown",
    (event) => {
      const isTyping = event.target.closest?.("input, textarea, select, [contenteditable]");
      if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      event.stopPropagation();
      input.focus();
      input.select();
    },
    true,
  );
  (document.querySelector("article, [role=main], main") ?? document.body).prepend(box);
  const arriving = carried();
  showAnswer(arriving ?? history.state?.[CARRIED], Boolean(arriving));
})();
