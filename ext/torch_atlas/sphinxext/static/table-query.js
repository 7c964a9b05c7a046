// Reads what is typed into a table's filter, in any spelling that the lookup takes.
(() => {
  "use strict";
  const rules = atlasTables.spellings;
  const MOST_PASTED_NAMES = 30;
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
  const isQualified = (word) => /\w(\.|::)\w|\dx\d/i.test(word);

  class Query {
    /** `texts` has one for each row, in normal form, with a line for each of its values. */
    constructor(typed, texts) {
      this.texts = texts;
      /** How a word was read, where that is not plain. */
      this.hints = [];
      const text = tidied(typed).replace(/(\d) ?[x×] ?(?=\d)/gi, "$1x");
      this.patterns = text.length > LONGEST_TYPED ? null : this.words(text);
      if (!this.patterns || !texts.some((each) => this.matches(each))) this.patterns = this.pasted(text);
      this.wholly = this.patterns?.map((pattern) => new RegExp(whole(pattern.source)));
    }

    matches(text) {
      return Boolean(this.patterns?.every((pattern) => pattern.test(text)));
    }

    /** A row that has the words in its name comes before one that only mentions them. */
    rank(name) {
      return this.wholly.every((pattern) => pattern.test(name)) ? 0 : this.matches(name) ? 1 : 2;
    }

    /** A row must have every word. The parts of `A -> B` must follow one another. */
    words(text) {
      const patterns = [];
      for (const word of text.replace(/ ?(->|→|\+) ?/g, "+").split(" ")) {
        const parts = word.split("+").filter(Boolean);
        const sources = parts.map((part) => this.complete(part) || this.partial(part) || this.recorded(part) || this.loose(part));
        if (sources.includes(null)) return null;
        if (sources.length) patterns.push(new RegExp(sources.join(THEN)));
      }
      return patterns;
    }

    /** A call, a graph line or an error: a row must have any of the names in it. */
    pasted(text) {
      this.hints = [];
      if (!/[(['"<=]/.test(text)) return null;
      const tokens = [...text.matchAll(new RegExp(rules.token, "g"))];
      const isName = ({ 0: word, index }) => isQualified(word) || /['"(]/.test(text.charAt(index + word.length));
      // An error ends with what went wrong.
      const names = [...new Set(tokens.filter(isName).map(([word]) => word))].slice(-MOST_PASTED_NAMES);
      const found = names.map((name) => [name, this.present(whole(anyOf(spellingsOf(name).filter(Boolean)))) || this.recorded(name)]).filter(([, source]) => source);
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

    /** A Python name stands for what export records for it, which may be spelled otherwise. */
    recorded(word) {
      const method = /^[A-EG-Za-z]\.\w+$/.test(word) ? [rules.methods + word.slice(2)] : [];
      const known = atlasTables.pythonNames ?? {};
      const name = [...spellingsOf(word), ...method].find((each) => Object.hasOwn(known, each));
      if (!name) return method.length ? this.complete(method[0]) : null;
      this.hints.push(`Export records ${word} as ${known[name].join(", ")}.`);
      return this.present(whole(anyOf(known[name])));
    }

    /** `batchnorm` for `batch_norm`, and `aten_add_Tensor` as graphs print it. */
    loose(word) {
      const letters = rewritten(word).toLowerCase().replace(/[._]/g, "");
      if (this.hints.length || letters.length < SHORTEST_LOOSE_WORD || !/^[a-z][a-z0-9]*$/.test(letters)) return null;
      const source = [...letters].join("[._]*");
      return this.present(whole(source)) || this.present(source);
    }
  }

  Object.assign(atlasTables, { Query, normal });
})();
