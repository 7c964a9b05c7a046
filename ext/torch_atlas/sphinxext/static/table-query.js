// Reads what is typed into a table's filter, in any spelling that the lookup takes.
(() => {
  "use strict";
  const rules = atlasTables.spellings;
  const MOST_PASTED_NAMES = 30;
  const MOST_IN_A_HINT = 6;
  const SHORTEST_LOOSE_WORD = 4;
  const LONGEST_TYPED = 1000;
  // From one part of a pattern to the next.
  const THEN = "[^\\n→+]*[→+][^\\n→+]*";

  const rewriter = (rewrites) => {
    const compiled = rewrites.map((each) => [new RegExp(each.pattern, each.ignore_case ? "gi" : "g"), () => each.replacement]);
    return (typed) => compiled.reduce((text, [pattern, by]) => text.replace(pattern, by), typed);
  };
  const [rewritten, unprinted, tidied] = [rules.rewrites, rules.printed_names, rules.printed_lines].map(rewriter);
  const normal = (text) => text.toLowerCase().replaceAll("::", ".").replaceAll("×", "x").replaceAll("->", "→");
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const anyOf = (texts) => `(?:${texts.map((text) => literal(normal(text))).join("|")})`;
  const whole = (source) => `(?<!\\w)${source}(?!\\w)`;
  const spellingsOf = (word) => [...new Set([word, rewritten(word), unprinted(rewritten(word))])];
  const isModule = (word) => /^[A-Z][A-Za-z0-9]+$/.test(word);
  const isQualified = (word) => /\w(\.|::)\w|\dx\d/i.test(word);

  const operatorOf = (overload) => overload.slice(0, overload.lastIndexOf("."));
  /** For a row that is named for one of these overloads, or for its operator. A row's name is its first line. */
  const namedFor = (overloads) => `^(?:[^\\n]* )?${anyOf([...overloads, ...overloads.map(operatorOf)])}(?![\\w.])`;
  const either = (...sources) => (sources.some(Boolean) ? `(?:${sources.filter(Boolean).join("|")})` : null);

  function listed(names) {
    const more = names.length - MOST_IN_A_HINT;
    return names.slice(0, MOST_IN_A_HINT).join(", ") + (more > 0 ? ` and ${more} more` : "");
  }

  let byLowerCase;
  /** The Python name that a word spells, in features/api/listing.py's file of what each one reaches. */
  function pythonName(word, { names }) {
    const method = /^[A-EG-Za-z]\.\w+$/.test(word) ? [rules.methods + word.slice(2)] : [];
    const spellings = [...spellingsOf(word), ...method, ...(isModule(word) ? spellingsOf(`nn.${word}`) : [])];
    byLowerCase ??= new Map(Object.keys(names).map((name) => [name.toLowerCase(), name]));
    const inAnyCase = () => isQualified(word) && spellings.map((each) => byLowerCase.get(each.toLowerCase())).find(Boolean);
    return spellings.find((each) => Object.hasOwn(names, each)) ?? inAnyCase();
  }

  class Query {
    /** `texts` has one for each row, in normal form, with a line for each of its values. */
    constructor(typed, texts, listsOperators) {
      this.texts = texts;
      this.python = listsOperators && atlasTables.reached;
      /** For the operators that a Python name reaches, from the most direct way on. */
      this.ways = [[], [], []];
      /** How a word was read, where that is not plain. */
      this.hints = [];
      const text = tidied(typed).replace(/(\d) ?[x×] ?(?=\d)/gi, "$1x");
      this.patterns = text.length > LONGEST_TYPED ? null : this.words(text);
      if (!this.patterns || !texts.some((each) => this.matches(each))) this.patterns = this.pasted(text);
      this.wholly = this.patterns?.map((pattern) => new RegExp(whole(pattern.source)));
      this.ways = this.ways.filter((overloads) => overloads.length).map((overloads) => new RegExp(namedFor(overloads)));
    }

    matches(text) {
      return Boolean(this.patterns?.every((pattern) => pattern.test(text)));
    }

    /** A row that has the words in its name comes before one that only mentions them. Lowest comes first. */
    rank(name) {
      const way = this.ways.findIndex((pattern) => pattern.test(name));
      if (way >= 0) return way;
      return this.ways.length + (this.wholly.every((pattern) => pattern.test(name)) ? 0 : this.matches(name) ? 1 : 2);
    }

    /** A row must have every word. The parts of `A -> B` must follow one another. */
    words(text) {
      const patterns = [];
      for (const word of text.replace(/ ?(->|→|\+) ?/g, "+").split(" ")) {
        const parts = word.split("+").filter(Boolean);
        const sources = parts.map((part) => this.word(part));
        if (sources.includes(null)) return null;
        if (sources.length) patterns.push(new RegExp(sources.join(THEN)));
      }
      return patterns;
    }

    /** A Python name is never a part of another name, as `nn.Linear` would be of `onednn.linear`. */
    word(word) {
      const reached = this.reached(word);
      if (reached !== undefined && isQualified(word)) return either(this.complete(word), reached);
      return either(reached, this.complete(word) || this.partial(word) || this.method(word) || this.loose(word));
    }

    /** A call, a graph line or an error: a row must have any of the names in it. */
    pasted(text) {
      if (!/[(['"<=]/.test(text)) return null;
      [this.hints, this.ways] = [[], [[], [], []]];
      const tokens = [...text.matchAll(new RegExp(rules.token, "g"))];
      const isName = ({ 0: word, index }) => isQualified(word) || /['"(]/.test(text.charAt(index + word.length));
      // An error ends with what went wrong.
      const names = [...new Set(tokens.filter(isName).map(([word]) => word))].slice(-MOST_PASTED_NAMES);
      const sourceOf = (name) => either(this.present(whole(anyOf(spellingsOf(name).filter(Boolean)))), this.reached(name) ?? this.method(name));
      const found = names.map((name) => [name, sourceOf(name)]).filter(([, source]) => source);
      if (!found.length) return null;
      this.hints.unshift(`Rows with ${found.map(([name]) => name).join(" or ")}.`);
      return [new RegExp(`(?:${found.map(([, source]) => source).join("|")})`)];
    }

    present(source) {
      const pattern = new RegExp(source);
      return this.texts.some((text) => pattern.test(text)) ? source : null;
    }

    /** `aten.mul` is not the start of `aten.multinomial`, in a table that has it. */
    complete(word) {
      return isQualified(word) && rewritten(word) ? this.present(whole(anyOf(spellingsOf(word).filter(Boolean)))) : null;
    }

    partial(word) {
      return this.present(anyOf(spellingsOf(word)));
    }

    /** `x.mul` for `torch.Tensor.mul`. */
    method(word) {
      return /^[A-EG-Za-z]\.\w+$/.test(word) ? this.complete(rules.methods + word.slice(2)) : null;
    }

    /** A Python name stands for the operators that it reaches, which may be spelled otherwise. Undefined for another word. */
    reached(word) {
      const name = this.python && pythonName(word, this.python);
      if (!name) return undefined;
      const ways = this.python.names[name].map((numbers) => numbers.map((number) => this.python.overloads[number]));
      ways.forEach((overloads, way) => this.ways[way].push(...overloads));
      const [recorded, left, others] = ways.map(listed);
      const said = [recorded && `export records ${recorded}`, left && `the default table leaves ${left}`, others && `other calls reach ${others}`];
      this.hints.push(`${name}: ${said.filter(Boolean).join("; ") || "we know of no operator that it reaches"}.`);
      return ways.flat().length ? this.present(namedFor(ways.flat())) : null;
    }

    /** `batchnorm` for `batch_norm`, and `aten_add_Tensor` as graphs print it. */
    loose(word) {
      const letters = rewritten(word).toLowerCase().replace(/[._]/g, "");
      if (letters.length < SHORTEST_LOOSE_WORD || !/^[a-z][a-z0-9]*$/.test(letters)) return null;
      const source = [...letters].join("[._]*");
      return this.present(whole(source)) || this.present(source);
    }
  }

  Object.assign(atlasTables, { Query, normal });
})();
