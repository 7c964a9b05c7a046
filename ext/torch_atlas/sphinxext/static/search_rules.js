// This compiles the rules of core/spellings.py, which come with the index.
window.atlasCompiledRules = (given) => {
  "use strict";
  const rules = { ...given };
  const filled = (template, words) => template.replace(/\{([1-9])\}/g, (_, place) => words[place - 1] ?? "");
  const compiled = (rewrites) =>
    rewrites.map((each) => [new RegExp(each.pattern, each.ignore_case ? "gi" : "g"), (_, ...groups) => filled(each.replacement, groups)]);
  for (const name of ["rewrites", "printed_names", "printed_lines", "expressions", "same_values", "kernel_rewrites"]) rules[name] = compiled(given[name]);
  for (const name of ["not_letters", "token", "call_piece", "called", "around_a_call", "kernel_word"]) rules[name] = new RegExp(given[name], "gs");
  rules.index_items = given.index_items.map(([pattern, kinds]) => [new RegExp(pattern), kinds]);
  for (const name of ["code", "qualified", "not_tensors", "opening_quote", "quoted_value", "keyword", "choice", "number"]) rules[name] = new RegExp(given[name]);
  const wholeToken = new RegExp(`^(?:${given.token})$`);
  const qualifiers = new Map(Object.entries(given.kinds).map(([kind, each]) => [kind, new RegExp(each.qualifier, "g")]));

  const rewritten = (typed, rewrites = rules.rewrites) => rewrites.reduce((text, [pattern, by]) => text.replace(pattern, by), typed);
  const spelled = (name) => rewritten(rewritten(name), rules.printed_names);
  const lettersOf = (text) => text.toLowerCase().replace(rules.not_letters, "");
  const withoutPrefix = (text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text);
  const firstPart = (text) => text.split(".", 1)[0];
  const lastPart = (text) => text.slice(text.lastIndexOf(".") + 1);

  return { rules, filled, compiled, wholeToken, qualifiers, rewritten, spelled, lettersOf, withoutPrefix, firstPart, lastPart };
};
