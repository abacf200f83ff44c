// Fill the tables that are too long to show whole, and the drop-down lists that choose their rows.

const SIGNIFICANT = 0.05;
const MOST_ROWS = 40; // a longer table scrolls
const PAIR_COLUMNS = ["wins", "ties", "losses", "median_ratio", "effect", "p_holm"];
const tables = Object.fromEntries(Object.entries(report.tables).map(([name, t]) => [name, records(t)]));
const heading = (column) => (Object.hasOwn(report.headings, column) ? report.headings[column] : column);
const measureAndScope = (row) => [heading(row.measure), row.scope].filter(Boolean).join(", ");

/** A table of some columns of the rows. A column's interval goes under its value. */
function table(rows, columns) {
  const cell = (row, column, n) => {
    const className = typeof row[column] === "string" ? "text" : "";
    const element = html(n ? "td" : "th", { className }, format(row[column]));
    const ends = distinct([row[`${column}_low`], row[`${column}_high`]].map(format));
    if (ends.length > 1) element.append(html("small", {}, ends.join(" to ")));
    return element;
  };
  const title = (column) =>
    html("th", { className: typeof rows[0]?.[column] === "string" ? "text" : "" }, heading(column));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, ...columns.map(title))),
    html("tbody", {}, ...rows.map((row) => html("tr", {}, ...columns.map((one, n) => cell(row, one, n))))),
  );
}

/** All that is stored in a table, for the chosen algorithms. */
function wholeTable(columns, chosen) {
  const filled = columns.filter(([, values]) => values.some((value) => value !== null && value !== ""));
  const rows = records(filled).filter((row) => isChosen(row, chosen));
  return table(rows, filled.map(([name]) => name));
}

/** The comparison of a pair, with the name of the one that is significantly better. */
function withWinner(row) {
  const significant = row.p_holm !== null && row.p_holm < SIGNIFICANT;
  return { ...row, better: significant ? (row.effect > 0 ? row.algorithm : row.against) : "" };
}

/** The same comparison from the other side. */
const reversedPair = (row) => ({
  ...row,
  algorithm: row.against,
  against: row.algorithm,
  wins: row.losses,
  losses: row.wins,
  median_ratio: 1 / row.median_ratio,
  effect: 0 - row.effect,
});

// By its id, the options of each list. The first is its default.
const ALGORITHMS = [...STYLES.keys()];
const CHOICES = {
  learner: ALGORITHMS,
  "rivals-by": distinct((tables.rivals ?? []).map(measureAndScope)),
  one: ALGORITHMS,
  other: ALGORITHMS,
  "duel-by": distinct((tables.conditions ?? []).map(measureAndScope)),
  problem: distinct(tables.medians.map((row) => row.problem)),
};

// By its name, each table that shows a part of its rows. `choice` gives the value of a list.
const LISTINGS = {
  rivals(choice) {
    const own = (row) => row.algorithm === choice("learner") && measureAndScope(row) === choice("rivals-by");
    return table(tables.rivals.filter(own).map(withWinner), ["against", ...PAIR_COLUMNS, "better"]);
  },
  conditions(choice) {
    const rows = tables.conditions
      .filter((row) => measureAndScope(row) === choice("duel-by"))
      .map((row) => (row.algorithm === choice("one") ? row : reversedPair(row)))
      .filter((row) => row.algorithm === choice("one") && row.against === choice("other"));
    return table(rows.map(withWinner), ["condition", ...PAIR_COLUMNS, "better"]);
  },
  medians(choice, chosen) {
    const rows = tables.medians.filter((row) => row.problem === choice("problem") && isChosen(row, chosen));
    const measures = distinct([...report.ranked, ...report.measured]);
    return table(rows, ["algorithm", ...measures.filter((name) => rows.some((row) => row[name] !== null))]);
  },
};

/** Put the table that `box` names into it, for the present choices and algorithms. */
function fillListing(box, choice, chosen) {
  const name = box.dataset.table;
  const made = Object.hasOwn(LISTINGS, name) ? LISTINGS[name](choice, chosen) : wholeTable(report.tables[name], chosen);
  box.replaceChildren(made);
  box.classList.toggle("tall", made.rows.length > MOST_ROWS);
}

/** List the numbers of each panel of a figure. */
function fillNumbers(details, chosen) {
  const parts = report.figures[details.closest("figure").dataset.figure].flatMap((panel) => [
    html("h5", {}, panel.title),
    ...[panel.data, panel.references ?? []]
      .filter((columns) => columns[0]?.[1].length)
      .map((columns) => html("div", { className: "scroll tall" }, wholeTable(columns, chosen))),
  ]);
  details.lastElementChild.replaceChildren(...parts);
}
