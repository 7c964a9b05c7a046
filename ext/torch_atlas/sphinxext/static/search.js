// This reads what people paste: a name, a call, lines of a graph or an error. It does what core/lookup.py does, under
// the same names, and one table of cases tests both. sphinxext/lookup_index.py packs the index.
window.atlasSearcher = (given, index) => {
  "use strict";
  const [OPERATORS, OTHERS, WORDS] = [0, 1, 2];
  const CONTEXT = 12;
  const NO_CALL = { positional: [], keywords: new Map(), length: 0 };

  const spellings = window.atlasCompiledRules(given);
  const { rules, filled, compiled, wholeToken, rewritten, spelled, lettersOf, withoutPrefix, firstPart, lastPart } = spellings;
  const { scores, numbered, entries, byLetters, namespaces, named, spelledBy, partsOf, guesses } = window.atlasNames(spellings, index);
  const { EXACT, SHORT, FLAT, LETTERS, PREFIX } = scores;
  const { readCall, formsOf, nearestForm } = window.atlasTypedCalls(spellings, index);
  const { texts } = index;

  function answerOf([number, detail]) {
    const [isGuess, ...numbers] = index.details[detail];
    const [line, anchor, runtime, ...cures] = numbers.map((each) => texts[each]);
    return { entry: numbered[number], line, anchor, runtime, cures, isGuess: Boolean(isGuess) };
  }
  const aliases = new Map(Object.entries(index.aliases));
  const errors = index.errors.map(({ pattern, needs, rewrites, shared, others, ...error }) => {
    const lines = new Map();
    for (const [rest, line, steps] of shared) {
      if (!lines.has(rest)) lines.set(rest, new Map());
      let number = 0;
      for (const step of steps) lines.get(rest).set((number += step), line);
    }
    const patterns = { pattern: new RegExp(pattern, "g"), needs: new RegExp(needs), rewrites: compiled(rewrites) };
    return { ...error, ...patterns, lines, others: new Map(Object.entries(others)) };
  });

  function answers(error, words) {
    for (let count = words.length; count; count -= 1) {
      const listed = error.others.get(words.slice(0, count).join(" "));
      if (listed) return listed.map(answerOf);
      const lines = error.lines.get(words.slice(1, count).join(" "));
      const entry = lines && [...named(words[0]), ...named(`${words[0]}.default`)].find((each) => lines.has(each.number));
      if (entry) return [answerOf([entry.number, lines.get(entry.number)])];
    }
    return [];
  }

  function wordsIn(error, text) {
    const word = (each) => rewritten(rewritten(each), error.rewrites);
    const found = (error.needs.test(text) ? [...text.matchAll(error.pattern)] : []).flatMap(([whole, ...all]) => {
      const groups = all.filter((each) => each !== undefined);
      if (error.reads === "list") return (groups[0].match(rules.token) ?? []).map((each) => [word(each)]);
      if (error.reads === "phrase") return [rewritten(groups[0], error.rewrites).split(" ").filter(Boolean).slice(0, rules.longest_phrase)];
      return [error.reads === "topic" ? [whole] : groups.map(word)];
    });
    return [...new Map(found.map((words) => [words.join("\n"), words])).values()].slice(-rules.most_names);
  }

  function alias(name) {
    const text = wholeToken.test(name) ? spelled(name) : "";
    const via = text.includes(".") && [text, rules.default_namespace + text].find((each) => aliases.has(each));
    return via && { ...answerOf(aliases.get(via)), match: "exact", via, score: EXACT };
  }

  function withOperators(hits, call) {
    const [first, ...rest] = hits;
    const forms = formsOf(first.entry);
    if (!forms.length) return hits;
    const { form, unseen } = nearestForm(forms, call);
    const operators = form.overloads.flatMap(named).map((entry) => ({ entry, match: "observed", form, unseen, score: first.score }));
    const isNamesake = (hit) => hit.entry.name === first.entry.name;
    return [{ ...first, match: unseen.length ? "nearest" : first.match, form, unseen, anchor: form.anchor }, ...rest.filter(isNamesake), ...operators, ...rest.filter((hit) => !isNamesake(hit))];
  }

  function sure(name, call, worst = FLAT) {
    const hits = name && name.length <= rules.longest_call ? spelledBy(name, worst) : [];
    const other = hits[0]?.score !== EXACT && alias(name);
    if (other) return withOperators([other], call);
    return hits.length ? withOperators(hits, call) : [];
  }

  function asMethod(name) {
    const text = spelled(name);
    const isOther = namespaces.has(firstPart(text)) || rules.not_tensors.test(text);
    return name.includes(".") && !isOther ? rules.methods + lastPart(text) : "";
  }

  function inside(kernel) {
    const words = (rewritten(kernel, rules.kernel_rewrites).match(rules.kernel_word) ?? []).slice(0, rules.longest_phrase);
    const found = [];
    for (let start = 0, end = words.length; start < words.length; ) {
      const hit = spelledBy(words.slice(start, end).join(""), LETTERS).find(({ entry }) => entry.kind === "op");
      if (hit) found.push(hit.entry.name);
      [start, end] = hit || end === start + 1 ? [end, words.length] : [start, end - 1];
    }
    return found;
  }

  function answersFor(error, words) {
    if (error.reads === "name") return spelledBy(words[0], SHORT).map(({ entry }) => answers(error, [entry.name, ...words.slice(1)])).find((each) => each.length) ?? [];
    const found = answers(error, words);
    return found.length || error.reads !== "kernel" ? found : inside(words[0]).flatMap((name) => answers(error, [name, ...words.slice(1)]));
  }

  const bare = (name) => name.replace(rules.around_a_call, "");
  const stemOf = ({ entry }) => bare(entry.name.split(".").at(entry.kind === "op" ? 1 : -1));

  function errorsIn(text) {
    let called;
    const isCalled = (answer) => (called ??= new Set([...text.matchAll(rules.called)].map(([, one, other]) => bare(one ?? other)))).has(stemOf(answer));
    const hits = [];
    for (const error of errors.filter((each) => each.reads !== "topic").sort((a, b) => a.isFallback - b.isFallback)) {
      if (error.isFallback && hits.some((each) => !each.isGuess)) break;
      let found = wordsIn(error, text).map((words) => [words, answersFor(error, words)]);
      if (error.reads === "list") found = found.some(([, each]) => each.length) ? found.filter(([, each]) => each.length) : found.slice(0, 1);
      for (const [words, answered] of found) {
        const own = (answered.length ? answered : error.otherwise.map(answerOf))
          .sort((a, b) => isCalled(b) - isCalled(a))
          .map((each) => ({ ...each, match: "error", via: error.label, line: filled(each.line, words), isGuess: each.isGuess && !isCalled(each) }));
        const sure = own.filter((each) => !each.isGuess);
        hits.push(...(sure.length ? sure : own).map((each, place) => ({ ...each, place })));
      }
    }
    return hits.sort((a, b) => a.isGuess - b.isGuess);
  }

  function topicsOf(text) {
    const isProse = text.includes(" ") && !rules.code.test(text);
    const counted = errors.filter((each) => each.reads === "topic" && isProse).map((each) => [wordsIn(each, text).length, each]);
    const nearest = counted.sort((a, b) => b[0] - a[0]).slice(0, rules.most_topics).filter(([count]) => count);
    return nearest.flatMap(([, { label, otherwise }]) => otherwise.map((each) => ({ ...answerOf(each), match: "topic", via: label })));
  }

  function withMethods(text) {
    const read = rules.code.test(text) ? rewritten(text, rules.expressions) : text;
    return read !== text && lettersOf(text).length >= rules.shortest_name && guesses(text)[0]?.score <= PREFIX ? text : read;
  }

  function mention(word, isQuoted, call) {
    let hits = [];
    if (rules.qualified.test(word)) {
      if (!word.startsWith(".")) hits = sure(word, call);
      if (!hits.length && call.length) hits = sure(asMethod(word), call);
    } else if (!rules.common_words.includes(word.toLowerCase())) {
      const entry = named(rewritten(word).toLowerCase()).find((each) => rules.kinds[each.kind].found_bare);
      if (entry) hits = [{ entry, match: "exact", score: EXACT }];
      else if (isQuoted) hits = sure(word, call, SHORT);
      else return [WORDS, call.length || word.includes("_") ? sure(word, call, call.length ? SHORT : FLAT) : []];
    }
    return [hits[0]?.entry.kind === "op" ? OPERATORS : OTHERS, hits];
  }

  function mentionsIn(text) {
    const found = [[], [], []];
    const tried = new Set();
    let [endOfCall, calls] = [0, 0];
    for (const { 0: token, index: start } of text.matchAll(rules.token)) {
      const end = start + token.length;
      const before = text.slice(Math.max(start - CONTEXT, 0), start);
      const isQuoted = before.at(-1) === text[end] && rules.opening_quote.test(before);
      if (isQuoted && !spelled(token).includes(".") && (start < endOfCall || rules.quoted_value.test(before))) continue;
      const isCall = text[end] === "(" || (text[end] === "[" && token.endsWith("item__"));
      calls += isCall;
      const reach = calls <= rules.most_calls ? rules.longest_call : 1;
      const call = isCall ? readCall(text.slice(end, end + reach)) : NO_CALL;
      const name = before.endsWith(").") || before.endsWith("].") || (start === 1 && before === ".") ? `.${token}` : token;
      const key = `${name} ${isQuoted} ${text.slice(end, end + call.length)}`;
      if (before.endsWith("/") || before.endsWith("%") || tried.has(key)) continue;
      tried.add(key);
      const [place, hits] = mention(name, isQuoted, call);
      if (!hits.length || found[place].length >= rules.most_names) continue;
      found[place].push({ name, hits, start });
      if (place !== WORDS || !start) endOfCall = Math.max(endOfCall, end + call.length);
    }
    return found;
  }

  function likeliestName(text) {
    for (const { 0: token, index: start } of text.matchAll(rules.token)) {
      const name = spelled(token);
      if ((!start && text[token.length] === "(") || (name.includes(".") && namespaces.has(firstPart(name)))) return token;
    }
    return "";
  }

  function* withNeighbours(name, hits) {
    yield* hits;
    for (const whole of named(hits[0].entry.name).slice(0, 1)) yield* partsOf(whole).map((entry) => ({ entry, match: "exact", isNeighbour: true }));
    yield* guesses(name);
  }

  function* searchText(text) {
    const isName = wholeToken.test(withoutPrefix(text, "."));
    let hits = sure(text, NO_CALL);
    if (!hits.length && isName) hits = sure(asMethod(text), NO_CALL);
    if (hits.length) return yield* withNeighbours(text, hits);
    const known = errorsIn(text);
    const [operators, others, words] = isName ? [[], [], []] : mentionsIn(withMethods(text));
    let mentions = [...operators, ...others];
    if (!known.length && !mentions.length && (text.includes("(") || !byLetters.has(lettersOf(text)))) mentions = words;
    if (!known.length && mentions.length === 1 && !mentions[0].start) return yield* withNeighbours(mentions[0].name, mentions[0].hits);
    yield* known;
    for (const each of mentions) yield* each.hits.filter((hit) => hit.score === each.hits[0].score);
    if (known.length || mentions.length) return;
    let near = guesses(text);
    if (!near.length) near = topicsOf(text);
    yield* near.length ? near : guesses(likeliestName(text));
  }

  function* search(query) {
    const seen = new Set();
    for (const hit of searchText(rewritten(query.slice(0, rules.longest_query), rules.printed_lines).replace(/^ +| +$/g, ""))) {
      const said = hit.via && `${hit.entry.name} ${hit.via} ${hit.line}`;
      if (seen.has(hit.entry) && (!said || seen.has(said))) continue;
      seen.add(hit.entry).add(said);
      yield hit;
    }
  }

  // A line cut into pieces, each with the object that it names, if any.
  const linked = (line) => line.split(new RegExp(`(${given.token})`)).map((piece) => [piece, piece.includes(".") ? named(piece)[0] : null]);

  const pages = new Map(numbered.filter((each) => each.kind === "page").map((each) => [each.name, each]));

  let owners;
  /** The object that a whole page is about, by the page's URL. */
  const ownerOf = (url) => (owners ??= new Map(entries.filter((each) => !each.anchor).map((each) => [each.page, each]))).get(url);

  return {
    search,
    ownerOf,
    linked,
    named,
    pageAt: (path) => pages.get(path),
    isBegun: (hit) => hit.match !== "guess" || hit.score <= PREFIX,
    tagOf: (kind) => rules.kinds[kind]?.tag || kind,
  };
};
