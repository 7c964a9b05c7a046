// The lookup box. It applies the rules of core/spellings.py as core/lookup.py does, and one table of cases tests both.
(() => {
  "use strict";
  const [EXACT, SHORT, ANY_CASE, LETTERS, LAST_PART, PREFIX, TYPO, INSIDE] = [0, 1, 2, 3, 4, 5, 6, 7];
  const MOST_SHOWN = 12;
  const root = new URL("../../", document.currentScript.src);
  // Both come with the index.
  let rules = null;
  let entries = null;

  function compiled(given) {
    const rewrites = given.rewrites.map((each) => [new RegExp(each.pattern, each.ignore_case ? "gi" : "g"), each.replacement]);
    const kinds = Object.entries(given.kinds).map(([kind, each]) => [kind, { ...each, qualifier: new RegExp(each.qualifier, "g") }]);
    return {
      ...given,
      rewrites,
      kinds: Object.fromEntries(kinds),
      not_letters: new RegExp(given.not_letters, "g"),
      token: new RegExp(given.token, "g"),
      qualified: new RegExp(given.qualified),
      python_name: new RegExp(given.python_name),
    };
  }

  const lettersOf = (text) => text.toLowerCase().replace(rules.not_letters, "");
  const rewritten = (query) => rules.rewrites.reduce((text, [pattern, replacement]) => text.replace(pattern, () => replacement), query);
  const withoutPrefix = (text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text);

  function withKeys([kind, name, url, verdict]) {
    const own = rules.kinds[kind];
    const short = name.replace(own.qualifier, "");
    const rank = own.preferred && name.startsWith(own.preferred) ? 0 : own.rank;
    return { kind, name, url, verdict, short, rank, letters: lettersOf(name), shortLetters: lettersOf(short) };
  }

  function isTypo(typed, meant, allowed = rules.typo_lengths.filter((length) => typed.length >= length).length) {
    if (Math.abs(typed.length - meant.length) > allowed) return false;
    let same = 0;
    while (same < typed.length && typed[same] === meant[same]) same += 1;
    if (same === Math.min(typed.length, meant.length)) return true;
    if (!allowed) return false;
    const rests = [[1, 1], [1, 0], [0, 1]];
    if (typed[same] === meant[same + 1] && typed[same + 1] === meant[same]) rests.push([2, 2]);
    return rests.some(([a, b]) => isTypo(typed.slice(same + a), meant.slice(same + b), allowed - 1));
  }

  function score(entry, text, letters, last, stem, worst) {
    if (letters === entry.letters || letters === entry.shortLetters) {
      if (text === entry.name) return EXACT;
      if (text === entry.short) return SHORT;
      return [entry.name, entry.short].some((each) => each.toLowerCase() === text.toLowerCase()) ? ANY_CASE : LETTERS;
    }
    // torch.linalg.vector_norm is aten.linalg_vector_norm.
    if (last && (entry.shortLetters === stem || entry.shortLetters === withoutPrefix(letters, lettersOf(rules.python_root)))) {
      return entry.short.endsWith("_") === last.endsWith("_") ? LAST_PART : PREFIX;
    }
    if (worst < PREFIX || !stem) return INSIDE + 1;
    if (entry.shortLetters.startsWith(stem) || entry.letters.startsWith(letters)) return PREFIX;
    if (isTypo(stem, entry.shortLetters) || isTypo(letters, entry.letters, 1)) return TYPO;
    return entry.shortLetters.includes(stem) ? INSIDE : INSIDE + 1;
  }

  function hits(query, worst) {
    const text = rewritten(query);
    const letters = lettersOf(text);
    const last = text.startsWith(rules.python_root) ? text.slice(text.lastIndexOf(".") + 1) : "";
    const stem = lettersOf(last || withoutPrefix(text, rules.default_namespace));
    const found = [];
    for (const entry of letters ? entries : []) {
      const closeness = score(entry, text, letters, last, stem, worst);
      if (closeness <= worst) found.push({ entry, score: closeness });
    }
    const order = (a, b) => (a < b ? -1 : Number(a > b));
    return found.sort(
      ({ entry: a, score: first }, { entry: b, score: second }) =>
        first - second || a.rank - b.rank || a.name.length - b.name.length || order(a.name, b.name) || order(a.kind, b.kind),
    );
  }

  function namedIn(tokens) {
    const found = new Set();
    for (const token of [...new Set(tokens)].slice(0, rules.most_tokens)) {
      if (rules.qualified.test(token)) {
        found.add(hits(token, LAST_PART).find((hit) => hit.score !== LAST_PART || rules.python_name.test(token))?.entry);
      } else if (!rules.common_words.includes(token.toLowerCase())) {
        const name = rewritten(token).toLowerCase();
        found.add(entries.find((entry) => entry.name === name && rules.kinds[entry.kind].found_bare));
      }
    }
    return [...found].filter(Boolean);
  }

  function search(typed) {
    const query = typed.slice(0, rules.longest_query).trim();
    const tokens = query.match(rules.token) ?? [];
    if (tokens[0] !== query && !hits(query, ANY_CASE).length) {
      const found = namedIn(tokens);
      if (found.length) return found;
    }
    return hits(query, INSIDE).map((hit) => hit.entry);
  }

  function make(tag, attributes, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  const input = make("input", {
    type: "search",
    role: "combobox",
    placeholder: "Operator, layer or error message (/)",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    "aria-label": "Look up an operator, pattern or engine",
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

  function update() {
    if (!entries) return;
    const found = search(input.value);
    // An operator stands for its default overload.
    const listed = new Set(found.map((entry) => entry.name));
    const shown = found.filter(({ name }, place) => !place || !(name.endsWith(".default") && listed.has(name.slice(0, -8))));
    list.replaceChildren(
      ...shown.slice(0, MOST_SHOWN).map(({ kind, name, url, verdict }, place) => {
        const link = { id: `atlas-result-${place}`, role: "option", tabindex: "-1", href: new URL(url, root) };
        return make("a", link, make("b", {}, name), ` ${rules.kinds[kind].tag || kind}`, make("small", {}, verdict));
      }),
    );
    status.textContent = input.value.trim() && !found.length ? "Nothing has that name." : "";
    setOpen(found.length > 0);
  }

  // The index is large, so only a reader who uses the box loads it.
  function loadIndex() {
    const script = make("script", { src: new URL("_atlas/lookup-index.js", root) });
    script.addEventListener("load", () => {
      rules = compiled(window.atlasRules);
      entries = window.atlasIndex.map(withKeys);
      update();
      if (wantsFirst) list.firstChild?.click();
    });
    script.addEventListener("error", () => (status.textContent = "The index did not load. Reload the page."));
    document.head.append(script);
  }

  input.addEventListener("focus", loadIndex, { once: true });
  input.addEventListener("input", update);
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !entries) wantsFirst = true;
    if (list.hidden) return event.key === "ArrowDown" ? update() : undefined;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") select(selected + (event.key === "ArrowDown" ? 1 : -1));
    else if (event.key === "Enter") list.children[selected].click();
    else if (event.key === "Escape") setOpen(false);
    else return;
    event.preventDefault();
  });
  // Safari does not focus a link that is clicked, so the box would close first.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", () => setOpen(false));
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
})();
