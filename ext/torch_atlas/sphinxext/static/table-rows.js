// The rows of a table as data, as document/table_data.py packs them: which are wanted, in what order, and as a file.
(() => {
  "use strict";
  const { make, Query, normal, NUMBER } = atlasTables;
  // As in document/table_files.py.
  const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;
  const collator = new Intl.Collator("en", { numeric: true });
  const asNumber = (text) => (NUMBER.test(text) ? Number(text.replaceAll(",", "").replace("−", "-")) : NaN);

  function fileOf(format, [header, ...records]) {
    if (format === "json") {
      const lines = records.map((record) => JSON.stringify(Object.fromEntries(header.map((key, index) => [key, record[index]]))));
      return new Blob([`[\n${lines.join(",\n")}\n]\n`], { type: "application/json" });
    }
    const quoted = (value) => `"${FORMULA.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
    return new Blob([header, ...records].map((record) => `${record.map(quoted).join(",")}\r\n`), { type: "text/csv" });
  }

  /** Links to CSV and JSON. `records` gives a header and rows, and is asked just before a link is used, in whichever way. */
  function downloadLinks(name, records) {
    const [csv, json] = ["csv", "json"].map((format) => {
      const link = make("a", { href: "#", download: `${name}.${format}` }, format.toUpperCase());
      const prepare = () => {
        URL.revokeObjectURL(link.href);
        link.href = URL.createObjectURL(fileOf(format, records()));
      };
      for (const type of ["pointerdown", "focus", "click"]) link.addEventListener(type, prepare);
      return link;
    });
    return [csv, " ", json];
  }

  /** Whether the cells at `places` disagree, or with `place` whether that one disagrees with another. What is unknown never does. */
  function differs(line, places, place) {
    const disagree = (a, b) => a.group !== b.group || (a.verdict && b.verdict && a.verdict !== b.verdict);
    return (place === undefined ? places : [place]).some((one) => places.some((other) => disagree(line[one], line[other])));
  }

  class Rows {
    /** The marks of a grid are sought by its lists. As words they would make `conv` find all that "converts". */
    constructor(data, isGrid) {
      this.data = data;
      const verdictOf = (mark) => (data.verdicts[mark] === "apart" ? `apart ${mark}` : data.verdicts[mark]);
      const cells = data.cells.map(([value, marks = [], group = 0, note = "", link = -1]) => {
        const verdict = [...new Set(marks.map(verdictOf))].filter(Boolean).sort().join();
        return { value, marks, group, note, link, verdict };
      });
      const lines = data.lines.map((line) => line.map((index) => cells[index]));
      this.all = data.rows.map(([name, facets, own, others = [], links = []], index) => {
        const layers = own.map((line) => lines[line]);
        const names = normal([name, ...others].join("\n"));
        const text = isGrid ? names : `${names}\n${normal(layers[0].map((cell) => cell.value).join("\n"))}`;
        return { index, name, names, text, layers, links, facets: data.facets[facets] };
      });
      this.texts = this.all.map((row) => row.text);
    }

    /** The facets that tell rows apart, with their values. Those about columns and cells have lists of their own. */
    facets() {
      const { facets, columnAxis, cellFilters } = this.data;
      return [...new Set(facets.flatMap(Object.keys))]
        .filter((facet) => facet !== columnAxis && !Object.hasOwn(cellFilters, facet))
        .map((facet) => [facet, [...new Set(facets.flatMap((each) => each[facet] ?? []))].sort(collator.compare)])
        .filter(([facet, values]) => values.length > 1 || facets.some((each) => !each[facet]?.length));
    }

    query(typed) {
      return new Query(typed, this.texts, this.data.listsOperators);
    }

    /**
     * `facets` are pairs of a facet and a value, and `marks` labels that one cell must all have: that at `place` in its
     * line, if one is chosen. `differing` are places whose cells must not all agree. `sort` is a column counted from 1,
     * and negative for descending order.
     */
    select({ query, layer, facets, place, marks, differing, sort }) {
      const places = place === undefined ? this.data.compared : [place];
      const found = this.all.filter((row) => {
        const line = row.layers[layer];
        return (
          line &&
          query.matches(row.text) &&
          facets.every(([facet, value]) => row.facets[facet]?.includes(value)) &&
          (!marks.length || places.some((each) => marks.every((mark) => line[each].marks.includes(mark)))) &&
          (!differing || differs(line, differing, place))
        );
      });
      if (sort) return this.sorted(found, sort, layer);
      const ranks = [];
      for (const row of found) (ranks[query.rank(row.names)] ??= []).push(row);
      return ranks.flat();
    }

    sorted(rows, sort, layer) {
      if (this.order?.sort !== sort) {
        const value = (row) => (Math.abs(sort) === 1 ? row.name : row.layers[layer][Math.abs(sort) - 2].value);
        const keyed = this.all.map((row) => ({ row, text: value(row), number: asNumber(value(row)) }));
        // Empty cells come last in either direction.
        keyed.sort((a, b) => !a.text - !b.text || Math.sign(sort) * (a.number - b.number || collator.compare(a.text, b.text)));
        this.order = { sort, rows: keyed.map(({ row }) => row) };
      }
      const wanted = new Set(rows);
      return this.order.rows.filter((row) => wanted.has(row));
    }

    /** Where a cell's evidence is, if it has a place of its own. A fragment alone is of the page of the row's heading. */
    evidence(row, cell) {
      return this.data.links[row.links[cell.link]]?.replace("<", () => row.name);
    }

    /** A header and these rows, as in the table's own files, with only the cells at `places`. */
    records(rows, layer, places) {
      const { keys, layers, layerAxis } = this.data;
      const hasLayers = layers.some(Boolean);
      const header = [keys[0], ...(hasLayers ? [layerAxis.toLowerCase()] : []), ...places.map((place) => keys[place + 1])];
      return [header, ...rows.map((row) => [row.name, ...(hasLayers ? [layers[layer]] : []), ...places.map((place) => row.layers[layer][place].value)])];
    }

    /** The same for the whole table, with a record for each layer of each row. */
    allRecords() {
      const places = this.data.keys.slice(1).map((_, place) => place);
      const ofRow = (row) => row.layers.flatMap((line, layer) => (line ? this.records([row], layer, places).slice(1) : []));
      return [...this.records([], 0, places), ...this.all.flatMap(ofRow)];
    }
  }

  Object.assign(atlasTables, { Rows, downloadLinks });
})();
