// This finds an entry of the index by its name, or guesses at it. It does what core/name_index.py does.
window.atlasNames = (spellings, index) => {
  "use strict";
  const { rules, qualifiers, spelled, lettersOf, withoutPrefix, firstPart, lastPart } = spellings;
  const [EXACT, SHORT, ANY_CASE, FLAT, LETTERS, LAST_PART, PREFIX, TYPO, INSIDE, FAR] = Array(10).keys();

  const { texts } = index;
  const numbered = index.entries.map(([kindNumber, name, page, anchor, line], number) => {
    const kind = texts[kindNumber];
    const url = texts[page].replace(/[<>]/, (sign) => (sign === "<" ? name : name.slice(0, name.lastIndexOf("."))));
    const entry = { kind, name, number, page: url, anchor: anchor < 0 ? name : texts[anchor], verdict: texts[line] };
    const own = rules.kinds[kind];
    if (!own) return entry;
    const short = own.qualifier ? name.replace(qualifiers.get(kind), "") : name;
    const rank = own.preferred.some((each) => name.startsWith(each)) ? 0 : own.rank;
    return Object.assign(entry, { short, rank, letters: lettersOf(name), shortLetters: lettersOf(short) });
  });
  const order = (a, b) => (a < b ? -1 : Number(a > b));
  const entries = numbered.filter((each) => each.kind !== "page");
  entries.sort((a, b) => a.rank - b.rank || a.name.length - b.name.length || order(a.name, b.name) || order(a.kind, b.kind));
  const byLetters = new Map();
  const namespaces = new Set();
  for (const entry of entries) {
    for (const letters of new Set([entry.letters, entry.shortLetters])) {
      if (!byLetters.get(letters)?.push(entry)) byLetters.set(letters, [entry]);
    }
    if (entry.name.includes(".")) namespaces.add(firstPart(entry.name));
  }

  const named = (name) => (byLetters.get(lettersOf(name)) ?? []).filter((each) => each.name === name);
  const nearestFirst = (hits) => hits.sort((a, b) => a.score - b.score);

  function spelling(entry, text) {
    if (text === entry.name) return EXACT;
    if (text === entry.short) return SHORT;
    if (rules.kinds[entry.kind].case_matters) return LETTERS;
    const names = [entry.name.toLowerCase(), entry.short.toLowerCase()];
    if (names.includes(text.toLowerCase())) return ANY_CASE;
    return names.some((name) => name.replaceAll(".", "_") === text.toLowerCase()) ? FLAT : LETTERS;
  }

  function spelledBy(typed, worst) {
    const text = named(typed).length ? typed : spelled(typed);
    const found = (byLetters.get(lettersOf(text)) ?? []).map((entry) => ({ entry, match: "exact", score: spelling(entry, text) }));
    if (text.startsWith(rules.python_root)) {
      const higherOrder = named(rules.higher_order + withoutPrefix(text, rules.python_root));
      found.push(...higherOrder.map((entry) => ({ entry, match: "exact", score: SHORT })));
    }
    return nearestFirst(found.filter((hit) => hit.score <= worst));
  }

  function partsOf(whole) {
    const start = `${whole.name}.`;
    return rules.kinds[whole.kind].has_parts ? entries.filter((each) => each.kind === whole.kind && each.name.startsWith(start)) : [];
  }

  function isTypo(typed, meant, allowed, from = 0, to = 0) {
    if (Math.abs(typed.length - from - meant.length + to) > allowed) return false;
    while (from < typed.length && typed[from] === meant[to]) [from, to] = [from + 1, to + 1];
    if (from === typed.length || to === meant.length) return true;
    if (!allowed) return false;
    const left = allowed - 1;
    const swapped = typed[from] === meant[to + 1] && typed[from + 1] === meant[to];
    return (
      isTypo(typed, meant, left, from + 1, to + 1) ||
      isTypo(typed, meant, left, from + 1, to) ||
      isTypo(typed, meant, left, from, to + 1) ||
      (swapped && isTypo(typed, meant, left, from + 2, to + 2))
    );
  }

  function guesses(typed) {
    const text = typed.length <= rules.longest_call ? spelled(typed) : "";
    const letters = lettersOf(text);
    const last = text.startsWith(rules.python_root) ? lastPart(text) : "";
    const stem = lettersOf(last || withoutPrefix(text, rules.default_namespace));
    const belowRoot = withoutPrefix(letters, lettersOf(rules.python_root));
    const operator = !last && text.split(".").length > 2 ? text.slice(0, text.lastIndexOf(".")) : "";
    const allowed = rules.typo_lengths.filter((length) => stem.length >= length).length;

    function scoreOf(entry) {
      if (letters === entry.letters || letters === entry.shortLetters) return LETTERS;
      if (last && (entry.shortLetters === stem || entry.shortLetters === belowRoot)) {
        return entry.short.endsWith("_") === last.endsWith("_") ? LAST_PART : PREFIX;
      }
      if (!stem) return FAR;
      if (entry.shortLetters.startsWith(stem) || entry.letters.startsWith(letters)) return PREFIX;
      if (isTypo(stem, entry.shortLetters, allowed) || isTypo(letters, entry.letters, 1)) return TYPO;
      return entry.shortLetters.includes(stem) || entry.name === operator ? INSIDE : FAR;
    }

    const found = [];
    for (const entry of letters ? entries : []) {
      const score = scoreOf(entry);
      if (score < FAR) found.push({ entry, match: "guess", score, isNeighbour: true });
    }
    return nearestFirst(found);
  }

  const scores = { EXACT, SHORT, FLAT, LETTERS, PREFIX };
  return { scores, numbered, entries, byLetters, namespaces, named, spelledBy, partsOf, guesses };
};
