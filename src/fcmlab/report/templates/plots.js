// Draw a Plot of plotting/figure_spec.py for the chosen algorithms, at the width of the screen.

const { ink, grey, grid } = report.style;
const STYLES = new Map(report.algorithms.map((style) => [style.name, style]));
const PLAIN = { colour: ink, marker: "o", dashes: [] };
const MARKERS = {
  o: "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
  s: "M-.9-.9H.9V.9H-.9z",
  D: "M0-1.3L1.3 0 0 1.3-1.3 0z",
  "^": "M0-1.2L1.2 1H-1.2z",
  v: "M0 1.2L1.2-1H-1.2z",
  "<": "M-1.2 0L1-1.2V1.2z",
  ">": "M1.2 0L-1-1.2V1.2z",
};
const LETTER = 6.8; // pixels, in the width of an average one

const isChosen = (row, chosen) => !("algorithm" in row) || chosen.includes(row.algorithm);
const dashed = (dashes) => ({ "stroke-dasharray": dashes.map((length) => 1.5 * length).join(" ") });
const polyline = (points) => "M" + points.map((xy) => xy.map((at) => at.toFixed(1))).join("L");
const line = (points, stroke, more = {}) =>
  svg("path", { d: points.length ? polyline(points) : "", fill: "none", stroke, ...more });
const label = (x, y, anchor, text, more = {}) =>
  svg("text", { x, y, "text-anchor": anchor, ...more }, text);
const marker = (style, [x, y], size) =>
  svg("path", {
    d: MARKERS[style.marker],
    fill: style.colour,
    transform: `translate(${x.toFixed(1)} ${y.toFixed(1)}) scale(${size})`,
  });

/** The entry of a legend: a piece of line, with the marker if there is one. */
function legendEntry(style, name) {
  const piece = line([[0, 7], [28, 7]], style.colour, { "stroke-width": 1.5, ...dashed(style.dashes) });
  const marks = style.marker ? [piece, marker(style, [14, 7], 3.5)] : [piece];
  return html("span", { className: "key" }, svg("svg", { width: 28, height: 14 }, ...marks), name);
}

/** About `most` round values between `low` and `high`, evenly spaced. */
function linearTicks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= most);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  if (length < 2) return linearTicks(low, high, most + 1);
  return Array.from({ length }, (_, n) => (first + n) * step + 0);
}

/** At most about `most` round values between `low` and `high`, for a logarithmic axis. */
function logTicks(low, high, most) {
  if (high < 8 * low) return linearTicks(low, high, most);
  let ticks;
  for (const digits of [[1, 2, 5], [1, 3], [1]]) {
    ticks = [];
    for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++)
      ticks.push(...digits.map((digit) => Number(`${digit}e${power}`)));
    ticks = ticks.filter((tick) => low <= tick && tick <= high);
    if (ticks.length <= most) break;
  }
  return ticks.filter((_, n) => (ticks.length - 1 - n) % Math.ceil(ticks.length / most) === 0);
}

/** An axis that holds the values, between two pixels: `at` places a value, NaN if it has no place. */
function numberAxis(values, scale, floor, [start, end], most) {
  const log = scale === "log";
  const raw = (value) => (value == null ? NaN : log ? Math.log10(Math.max(value, floor)) : value);
  const places = values.map(raw).filter(Number.isFinite);
  const [least, greatest] = places.length
    ? [places.reduce((a, b) => Math.min(a, b)), places.reduce((a, b) => Math.max(a, b))]
    : [0, 1];
  const margin = 0.05 * (greatest - least) || (log ? 0.3 : 0.1 * Math.abs(least) || 1);
  const [low, high] = [least - margin, greatest + margin];
  const at = (value) =>
    Number.isFinite(raw(value)) ? start + ((raw(value) - low) / (high - low)) * (end - start) : NaN;
  let ticks = (log ? logTicks(10 ** low, 10 ** high, most) : linearTicks(low, high, most)).map(
    (tick) => [at(tick), format(Number(tick.toPrecision(7)))],
  );
  if (log && floor && least === raw(floor)) {
    const clear = ticks.filter(([place]) => Math.abs(place - at(floor)) > (end > start ? 50 : 16));
    ticks = [[at(floor), `≤${format(floor)}`], ...clear];
  }
  return { at, ticks: end > start ? withoutTouchingLabels(ticks) : ticks };
}

/** The ticks of a horizontal axis, as [pixel, label], less any whose label would touch the one before. */
function withoutTouchingLabels(ticks) {
  let taken = -Infinity; // the right end of the last label that is kept
  return ticks.filter(([x, text]) => {
    const half = (LETTER * text.length) / 2;
    if (x - half < taken) return false;
    taken = x + half;
    return true;
  });
}

/** An axis with a place for each label. `step` is the distance between two. */
function labelAxis(labels, [start, end], most) {
  const step = (end - start) / labels.length;
  const at = (one) => (labels.includes(one) ? start + step * (labels.indexOf(one) + 0.5) : NaN);
  const shown = labels.filter((_, n) => n % Math.ceil(labels.length / most) === 0);
  return { at, step, ticks: shown.map((one) => [at(one), format(one)]) };
}

/** Where a plot's marks go: its size, its frame, and its axes of positions and of values. */
function layOut(plot, alike, rows, chosen, width) {
  const values = alike.flatMap((one) =>
    [one.data, one.references, one.background]
      .flatMap(records)
      .filter((row) => isChosen(row, chosen))
      .flatMap((row) => [row[one.value], ...(hasIntervals(one, chosen) ? [row.low, row.high] : [])]),
  );
  if (!plot.has_rows) {
    const frame = { left: 73, right: width - 20, top: 8, bottom: Math.min(340, 0.72 * width) };
    const across = [frame.left, frame.right];
    const most = Math.floor((frame.right - frame.left) / 55);
    const xs = rows.map((row) => row[plot.x]);
    const longest = Math.max(...distinct(xs).map((one) => format(one).length));
    const positions =
      plot.x_scale === "category"
        ? labelAxis(distinct(xs), across, Math.ceil((55 * most) / (LETTER * longest + 8)))
        : numberAxis(xs, plot.x_scale, 0, across, most);
    const down = [frame.bottom, frame.top];
    return { frame, positions, values: numberAxis(values, plot.y_scale, plot.floor, down, 7) };
  }
  const names = distinct(rows.map((row) => row[plot.y]));
  const needed = 12 + LETTER * Math.max(0, ...names.map((name) => name.length));
  const namesAbove = needed > 0.42 * width;
  const rowHeight = (namesAbove ? 34 : 19) * (rows.length > names.length ? 1.7 : 1);
  const lanes = Math.max(0, ...joiningBars(plot, names).map((bar) => bar.lane + 1));
  const frame = {
    left: namesAbove ? 16 : needed,
    right: width - 20 - 7 * lanes,
    top: namesAbove ? 8 : 2,
    bottom: 8 + rowHeight * names.length,
  };
  const most = Math.max(3, Math.floor((frame.right - frame.left) / 55));
  return {
    frame,
    names,
    namesAbove,
    positions: labelAxis(names, [frame.top, frame.bottom], names.length),
    values: numberAxis(values, plot.x_scale, plot.floor, [frame.left, frame.right], most),
  };
}

const hasIntervals = (plot, chosen) => plot.mark !== "curves" || chosen.length <= report.style.bands;

/** The first and last row of each joining bar, and its `lane`: a column where it overlaps no other. */
function joiningBars(plot, names) {
  const ends = [];
  const shown = plot.joined.map((set) => set.filter((name) => names.includes(name)));
  return shown
    .filter((set) => set.length > 1)
    .map((set) => {
      const free = ends.findIndex((end) => end < names.indexOf(set[0]));
      const lane = free < 0 ? ends.length : free;
      ends[lane] = names.indexOf(set.at(-1));
      return { lane, first: set[0], last: set.at(-1) };
    });
}

/** The SVG elements of a plot's grid, ticks, frame and joining bars. */
function drawAxes(plot, { frame, positions, values, names, namesAbove }) {
  const [across, down] = plot.has_rows ? [values, positions] : [positions, values];
  const marks = [];
  for (const [x, text] of across.ticks) {
    marks.push(line([[x, frame.top], [x, frame.bottom]], grid));
    marks.push(label(x, frame.bottom + 16, "middle", text));
  }
  for (const [y, text] of down.ticks) {
    marks.push(line([[frame.left, y], [frame.right, y]], grid));
    const room = Math.floor((frame.right - frame.left) / 6.3);
    const cut = text.length > room ? `${text.slice(0, room / 2 - 1)}…${text.slice(-room / 2)}` : text;
    marks.push(
      namesAbove ? label(frame.left + 3, y - 10, "start", cut) : label(frame.left - 6, y + 4, "end", text),
    );
  }
  const corner = [frame.left, frame.bottom];
  marks.push(line([[frame.left, frame.top], corner, [frame.right, frame.bottom]], grey));
  if (!plot.has_rows) {
    const transform = `translate(12 ${(frame.top + frame.bottom) / 2}) rotate(-90)`;
    marks.push(label(0, 0, "middle", plot.y, { transform }));
  }
  for (const { lane, first, last } of plot.has_rows ? joiningBars(plot, names) : []) {
    const x = frame.right + 10 + 7 * lane;
    const ends = [[x, positions.at(first) - 5], [x, positions.at(last) + 5]];
    marks.push(line(ends, ink, { "stroke-width": 3 }));
  }
  return marks;
}

/** One algorithm's intervals, line and markers. `place` gives the pixels of a row at a value. */
function drawSeries(plot, rows, style, place, intervals, stagger) {
  const drawable = (xy) => xy.every(Number.isFinite);
  const group = svg("g", { class: "series" });
  const spans = intervals ? rows.map((row) => [place(row, row.low), place(row, row.high)]) : [];
  const whole = spans.filter((ends) => ends.every(drawable));
  if (plot.mark !== "curves") group.append(...whole.map((ends) => line(ends, style.colour)));
  else if (whole.length) {
    const outline = [...whole.map(([low]) => low), ...whole.map(([, high]) => high).reverse()];
    group.append(svg("path", { d: polyline(outline), fill: style.colour, opacity: 0.13 }));
  }
  const shown = rows.filter((row) => drawable(place(row, row[plot.value])));
  const points = shown.map((row) => place(row, row[plot.value]));
  const joined = plot.mark !== "points" && !plot.has_rows;
  if (joined) group.append(line(points, style.colour, { "stroke-width": 1.6, ...dashed(style.dashes) }));
  shown.forEach((row, n) => {
    if (plot.mark === "curves" && n % 8 !== stagger % 8) return;
    const mark = marker(style, points[n], joined || rows.length > 30 ? 3 : 4.2);
    const numbers = Object.entries(row).map(([name, value]) => `${name}: ${format(value)}`);
    mark.append(svg("title", {}, numbers.join("\n")));
    group.append(mark);
  });
  return group;
}

/** The plot as SVG. Plots that are `alike` show the same value, and share its axis. */
function drawPlot(plot, alike, chosen, width, referenceStyles) {
  const rows = records(plot.data).filter((row) => isChosen(row, chosen));
  const layout = layOut(plot, alike, rows, chosen, width);
  const { frame, positions, values } = layout;
  const place = (row, value, shift = 0) => {
    const pair = [positions.at(row[plot.has_rows ? plot.y : plot.x]) + shift, values.at(value)];
    return plot.has_rows ? pair.reverse() : pair;
  };
  const marks = drawAxes(plot, layout);

  for (const row of records(plot.background)) {
    const [x, y] = place(row, row[plot.value]);
    if (Number.isFinite(x + y)) marks.push(line([[x, y - 5], [x, y + 5]], grey, { opacity: 0.6 }));
  }
  for (const [name, own] of Map.groupBy(records(plot.references), (row) => row.reference)) {
    const style = dashed(referenceStyles.get(name).dashes);
    const points = own.map((row) => place(row, row[plot.value])).filter((xy) => xy.every(Number.isFinite));
    const levels = own.map((row) => values.at(row[plot.value])).filter(Number.isFinite);
    const span = (at) =>
      plot.has_rows ? [[at, frame.top], [at, frame.bottom]] : [[frame.left, at], [frame.right, at]];
    marks.push(...(points.length > 1 ? [points] : levels.map(span)).map((ends) => line(ends, ink, style)));
  }

  const byAlgorithm = Map.groupBy(rows, (row) => row.algorithm);
  const names = [...chosen, undefined].filter((name) => byAlgorithm.has(name));
  const dodged = positions.step && plot.y !== "algorithm" && names.length > 1;
  const reach = dodged ? positions.step * Math.min(0.3, 0.03 * names.length) : 0;
  const drawn = names.map((name, n) => {
    const shift = dodged ? reach * ((2 * n) / (names.length - 1) - 1) : 0;
    const own = (row, value) => place(row, value, shift);
    const style = STYLES.get(name) ?? PLAIN;
    const group = drawSeries(plot, byAlgorithm.get(name), style, own, hasIntervals(plot, chosen), n);
    if (name !== undefined) group.dataset.series = name;
    return group;
  });
  marks.push(...drawn.reverse()); // the best ranked on top

  const viewBox = `0 0 ${width} ${frame.bottom + 22}`;
  const picture = svg("svg", { viewBox, role: "img", "aria-label": `${plot.y} by ${plot.x}` }, ...marks);
  const xLabel = html("p", { className: "x-label" }, plot.x);
  xLabel.style.marginLeft = `${(100 * frame.left) / width}%`;
  return [picture, xLabel];
}

/** Fill a figure's panels and its legend. */
function drawFigure(figure, chosen, width) {
  const panels = report.figures[figure.dataset.figure];
  const plots = panels.filter((panel) => !panel.svg);
  const rows = Math.ceil(panels.length / Math.max(1, Math.floor(width / 300)));
  const columns = Math.ceil(panels.length / rows);
  const each = Math.min(720, Math.floor((width - 12 * (columns - 1)) / columns));
  const references = new Map(
    distinct(plots.flatMap((plot) => records(plot.references).map((row) => row.reference))).map(
      (name, n) => [name, { colour: ink, dashes: report.style.dashes[n % report.style.dashes.length] }],
    ),
  );
  const frame = figure.querySelector(".panels");
  frame.style.gridTemplateColumns = `repeat(${columns}, minmax(0, ${each}px))`;
  frame.replaceChildren(
    ...panels.map((panel) => {
      const box = html("div", {}, html("h5", {}, panel.title));
      const alike = plots.filter((plot) => plot.value === panel.value);
      if (panel.svg) box.insertAdjacentHTML("beforeend", panel.svg);
      else box.append(...drawPlot(panel, alike, chosen, each, references));
      return box;
    }),
  );

  const named = plots.filter((plot) => plot.y !== "algorithm").flatMap((plot) => records(plot.data));
  const present = new Set(named.map((row) => row.algorithm));
  const keys = chosen.filter((name) => present.has(name)).map((name) => {
    const entry = legendEntry(STYLES.get(name), name);
    const dim = (on) =>
      all("[data-series]", figure).forEach((one) => one.classList.toggle("dim", on && one.dataset.series !== name));
    return Object.assign(entry, { onpointerenter: () => dim(true), onpointerleave: () => dim(false) });
  });
  keys.push(...[...references].map(([name, style]) => legendEntry(style, name)));
  if (chosen.length < STYLES.size && plots.some((plot) => plot.data.some(([name]) => name === "algorithm")))
    keys.push(html("em", {}, `${chosen.length} of ${STYLES.size} algorithms are shown; the title is about all.`));
  figure.querySelector(".legend").replaceChildren(...keys);
}
