// This reads the arguments of a typed call, and picks the nearest observed call. It does what core/typed_calls.py does.
window.atlasTypedCalls = (spellings, index) => {
  "use strict";
  const { rules, rewritten } = spellings;
  const OTHER_MODE = 100;
  const [VARIABLE, UNNAMED] = ["variable", "argument "];
  const { texts } = index;

  const plain = (value) => value.replaceAll(" ", "").replaceAll('"', "'");
  const nameAndValue = (pair) => [pair.split("=", 1)[0], plain(pair.slice(pair.indexOf("=") + 1))];

  function inBrackets(text) {
    const values = [""];
    let [depth, end] = [0, 0];
    for (const [piece] of text.matchAll(rules.call_piece)) {
      end += piece.length;
      depth += ["(", "[", "{"].includes(piece) - [")", "]", "}"].includes(piece);
      if (!depth) break;
      if (piece === "," && depth === 1) values.push("");
      else if (end > 1) values[values.length - 1] += piece;
    }
    return [values.map(plain).filter(Boolean), end];
  }

  function readCall(text) {
    const call = { positional: [], keywords: new Map(), length: 0 };
    for (;;) {
      const mode = rules.modes.find(([each]) => text.startsWith(each, call.length));
      if (mode) {
        call.keywords.set("training", mode[1]);
        call.length += mode[0].length;
      } else if (text[0] === "[" && !call.length) {
        const [items, length] = inBrackets(text);
        for (const item of items) for (const kind of rules.index_items.find(([pattern]) => pattern.test(item))[1]) call.keywords.set(kind, "True");
        call.length = length;
      } else if (text[call.length] === "(") {
        const [values, length] = inBrackets(text.slice(call.length));
        for (const value of values) {
          const name = value.match(rules.keyword);
          if (name) call.keywords.set(name[1], value.slice(name[0].length));
          else if (!call.length) call.positional.push(value);
        }
        call.length += length;
      } else return call;
    }
  }

  const isChoice = (value) => rules.choice.test(value);

  function sortOf(value) {
    if (isChoice(value)) return value;
    if (value.startsWith("(") || value.startsWith("[")) return `list of ${inBrackets(value)[0].length}`;
    return rules.number.test(value) ? "number" : VARIABLE;
  }

  const isSame = (one, other) => rewritten(one, rules.same_values) === rewritten(other, rules.same_values);

  function nearness(own, typed, telling) {
    let total = 0;
    for (const [name, value] of own) {
      if (!typed.has(name)) total -= name === "training" ? OTHER_MODE : isChoice(value) ? 3 : 1;
      else if (telling.has(name) && isSame(typed.get(name), value)) total += 8;
      else if (sortOf(typed.get(name)) === sortOf(value)) {
        total += isChoice(value) ? 8 : 4 + (typed.get(name) === value && sortOf(value) !== VARIABLE);
        total -= telling.has(name) && ["0", "1"].includes(value);
      } else if (isChoice(value)) total -= 3;
      else total += sortOf(typed.get(name)) === VARIABLE ? 1 : -2;
    }
    return total;
  }

  function tellingOf(forms) {
    const pairs = forms.flatMap((one, place) => forms.slice(place + 1).map((other) => [one, other]));
    return new Set(
      pairs.flatMap(([one, other]) => {
        const differing = [...one.listed.keys()].filter((name) => one.listed.get(name) !== other.listed.get(name));
        const isAlike = differing.length === 1 && one.listed.size === other.listed.size && other.listed.has(differing[0]);
        if (!isAlike || `${one.overloads} ${one.line}` === `${other.overloads} ${other.line}`) return [];
        return [one, other].map(({ listed }) => listed.get(differing[0])).some((each) => isChoice(each) || sortOf(each) === VARIABLE) ? [] : differing;
      }),
    );
  }

  function untried(form, typed, choices, telling) {
    const tried = [...form.listed, ...form.alike.map(nameAndValue)];
    return [...typed].filter(([name, value]) => {
      const values = tried.filter(([each]) => each === name).map(([, other]) => other);
      if (value === "None" || values.some((each) => isSame(value, each))) return false;
      if (!values.length) return !name.startsWith(UNNAMED) || isChoice(value);
      if (sortOf(value) === VARIABLE) return choices.has(name) || (telling.has(name) && !values.map(sortOf).includes(VARIABLE));
      return telling.has(name) || !values.map(sortOf).includes(sortOf(value));
    });
  }

  const labelOf = ([name, value]) => (name.startsWith(UNNAMED) ? value : name.includes(" ") ? name : `${name}=${value}`);

  function nearestForm(forms, { positional, keywords, length }) {
    if (!length) return { form: forms[0], unseen: [] };
    const choices = new Set(forms.flatMap((each) => [...each.listed].filter(([, value]) => isChoice(value)).map(([name]) => name)));
    const telling = tellingOf(forms);
    const candidates = forms.map((form) => {
      const typed = new Map([...positional.map((value, place) => [form.parameters[place] ?? UNNAMED + place, value]), ...keywords]);
      const lacking = untried(form, typed, choices, telling);
      const score = nearness(form.listed, typed, telling) - 3 * lacking.filter(([name]) => !form.listed.has(name)).length;
      return { score, form, unseen: lacking.map(labelOf) };
    });
    return candidates.reduce((best, each) => (each.score > best.score ? each : best));
  }

  function formsOf(entry) {
    return (index.forms[entry.number] ?? []).map(([label, anchor, line, ...lists]) => {
      const [pairs, overloads, parameters, alike] = lists.map((number) => (number ? texts[number].split("\n") : []));
      const listed = new Map(pairs.map(nameAndValue));
      return { label, anchor: texts[anchor], line: texts[line], listed, overloads, parameters, alike };
    });
  }

  return { readCall, formsOf, nearestForm };
};
