// Finds topics by their titles, and pages by their words in the index that sphinxext/text_index.py writes.
window.atlasText = {};
window.atlasTextSearcher = (prose, pageAt, load) => {
  "use strict";
  const MOST_WORDS = 40;
  const SHORTEST_PREFIX = 4;
  const KINDS = ["page", "term", "heading"];
  // Pages are ranked by BM25, with these weights.
  const [SATURATION, LENGTH_WEIGHT, IN_TITLE, IS_NAME, WRITTEN] = [1.2, 0.5, 1.5, 2, 1.3];
  // How well a word fits the typed one, if it is not that very word.
  const [PLURAL, KINDRED, BEGUN] = [0.8, 0.4, 0.3];
  const FIRST_DIGIT = "#".charCodeAt(0);
  const stopWords = new Set(prose.stop_words);

  const wordsOf = (text) => [...new Set(text.toLowerCase().match(/[\p{L}\p{N}_]+/gu))].filter((word) => !stopWords.has(word));
  const singular = (word) => word.replace(/(?<=.[^s])s$/, "");
  const spellingOf = (words) => words.map(singular).join("");

  /** What "quantization", "quantizer" and "quantized" share, or "functionalization" and "functional". */
  const rootOf = (word) => singular(word).replace(/(?<=.{4})(i[sz](ation|ing|e[dr]?)|at(ion|ing|ed?)|ition|ion|ing|ed|e)$/, "");

  /** A function that says how well a word fits the typed one, from 0 to 1. */
  function fitTo(typed) {
    const one = singular(typed);
    const stem = one.replace(/(?<=.{4})(ing|ed|ie|e|y)$/, "");
    const root = rootOf(typed);
    return (word) => {
      if (word === typed) return 1;
      if (!word.startsWith(root) && !word.startsWith(stem)) return 0;
      if (singular(word) === one) return PLURAL;
      return rootOf(word) === root ? KINDRED : word.startsWith(stem) && typed.length >= SHORTEST_PREFIX ? BEGUN : 0;
    };
  }

  // Topics

  const allTopics = prose.topics.map(([kind, title, above, page, anchor, line]) => {
    const words = wordsOf(title);
    // The name of its file is a second title of a page, as "benchmarks" is of "Quantized Linear against float32".
    const file = kind === "page" ? wordsOf(page.match(/([^/]*?)(\/?index)?(\.\w+|\/)?$/)[1]) : [];
    return { kind, title, above, page, anchor, line, words, file, spellings: [words, file].map(spellingOf), wordsAbove: wordsOf(above) };
  });

  /**
   * Those whose title, with that of their page, has every word. One that `isWhole` has no other, and one that `isSure`
   * has more than the beginning of each.
   */
  function topics(query) {
    const words = wordsOf(query);
    if (!words.length || words.length > MOST_WORDS) return [];
    const [fits, spelling] = [words.map(fitTo), spellingOf(words)];
    const found = allTopics.flatMap((topic) => {
      const own = fits.map((fit) => Math.max(0, ...topic.words.map(fit), ...topic.file.map(fit)));
      const hasAll = own.some(Boolean) && fits.every((fit, place) => own[place] || topic.wordsAbove.some(fit));
      const isWhole = topic.spellings.includes(spelling);
      const fit = isWhole ? 1 : Math.min(...own);
      // A page that has the words in its title says more than a section that is called just so.
      const rank = topic.kind !== "heading" && fit >= PLURAL ? Number(!isWhole) : isWhole ? 2 : fit >= KINDRED ? 3 : 4;
      return isWhole || hasAll ? [{ ...topic, isWhole, isSure: fit >= KINDRED, rank }] : [];
    });
    const byFileAlone = (topic) => topic.spellings[0] !== spelling;
    return found.sort(
      (a, b) => a.rank - b.rank || byFileAlone(a) - byFileAlone(b) || KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || a.words.length - b.words.length,
    );
  }

  // The full text

  const partOf = (word) => (/^[a-z]/.test(word) ? word[0] : "0");
  const partIn = (volume, part) => window.atlasText[`${volume}-${part}`];

  /** The files that a query needs and that are not here yet. */
  function lacking(query) {
    const words = wordsOf(query).slice(0, MOST_WORDS);
    const wanted = new Set(words.length ? ["pages", ...words.map(partOf)] : []);
    return Object.entries(prose.volumes).flatMap(([volume, { version, parts }]) =>
      parts.filter((part) => wanted.has(part) && !partIn(volume, part)).map((part) => `_atlas/text/${volume}-${part}.js?v=${version}`),
    );
  }

  function forEachPage(places, visit) {
    let [page, number] = [0, 0];
    for (let at = 0; at < places.length; at += 1) {
      const digit = places.charCodeAt(at) - FIRST_DIGIT;
      number = number * prose.base + (digit % prose.base);
      if (digit >= prose.base) continue;
      page += Math.floor(number / prose.levels);
      visit(page, number % prose.levels);
      number = 0;
    }
  }

  /** For each page of a volume that has the typed word, how much of it, and as which word. */
  function holders(volume, typed, meanLength) {
    const [fit, pages, found] = [fitTo(typed), partIn(volume, "pages"), new Map()];
    for (const [word, places] of partIn(volume, partOf(typed)) ?? []) {
      const quality = fit(word);
      if (!quality) continue;
      forEachPage(places, (page, level) => {
        const times = 2 ** level;
        const weight = (quality * times) / (times + SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * pages[page][0]) / meanLength));
        if (weight > (found.get(page)?.weight ?? 0)) found.set(page, { weight, word });
      });
    }
    return found;
  }

  /** The pages and sections that have every word, the best first. Each names the `words` that it has, the rarest first. */
  function pages(query) {
    const words = wordsOf(query).slice(0, MOST_WORDS);
    if (!words.length) return [];
    const volumes = Object.keys(prose.volumes);
    const all = volumes.flatMap((volume) => partIn(volume, "pages"));
    const meanLength = all.reduce((sum, [length]) => sum + length, 0) / all.length;
    const terms = [];
    for (const word of words) {
      const held = volumes.map((volume) => holders(volume, word, meanLength));
      const count = held.reduce((sum, each) => sum + each.size, 0);
      if (!count) return [];
      terms.push({ held, stem: singular(word), rarity: Math.log(1 + all.length / count) });
    }
    terms.sort((a, b) => b.rarity - a.rarity);
    const found = [];
    volumes.forEach((volume, place) => {
      for (const number of terms[0].held[place].keys()) {
        if (!terms.every(({ held }) => held[place].has(number))) continue;
        const [, key, title] = partIn(volume, "pages")[number];
        const isWritten = title === undefined;
        const about = isWritten ? allTopics[key] : { title, page: pageAt(key).page };
        const lowered = about.title.toLowerCase();
        // A title may say in brackets where its name is from.
        const name = singular(lowered.slice(lowered.lastIndexOf(".") + 1).replace(/ \(.*/, ""));
        let score = 0;
        for (const { held, stem, rarity } of terms) score += rarity * held[place].get(number).weight * (name === stem ? IS_NAME : lowered.includes(stem) ? IN_TITLE : 1);
        found.push({ about, isWritten, score: score * (isWritten ? WRITTEN : 1), words: terms.map(({ held }) => held[place].get(number).word) });
      }
    });
    return found.sort((a, b) => b.score - a.score);
  }

  return { topics, pages, wordsOf, isReady: (query) => !lacking(query).length, prepare: (query) => Promise.all(lacking(query).map(load)) };
};
