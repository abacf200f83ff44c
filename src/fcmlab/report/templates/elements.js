// Decode the report's data, and create elements. Users' names only ever become text nodes.

const bytes = Uint8Array.from(atob(document.getElementById("data").text), (c) => c.charCodeAt(0));
const inflated = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
const report = JSON.parse(await new Response(inflated).text(), (_, value) =>
  typeof value === "number" && Math.abs(value) >= 1e308 ? value * Infinity : value,
);

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const distinct = (values) => [...new Set(values)];

/** A new HTML element with these properties and children. */
function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** A new SVG element with these attributes and children. */
function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** The rows of a table that is stored as pairs of a column's name and its values. */
function records(columns) {
  const rowAt = (n) => Object.fromEntries(columns.map(([name, values]) => [name, values[n]]));
  return (columns[0]?.[1] ?? []).map((_, n) => rowAt(n));
}

/** A value as a table or a tick shows it. */
function format(value) {
  if (typeof value !== "number") return String(value ?? "–");
  const size = Math.abs(value);
  if (size === Infinity) return value > 0 ? "∞" : "−∞";
  const rounded = Number(value.toPrecision(Number.isInteger(value) ? 7 : 4));
  const text =
    size && (size < 1e-3 || size >= 1e7)
      ? rounded.toExponential().replace("e+", "e")
      : rounded.toLocaleString("en", { maximumSignificantDigits: 7 });
  return text.replaceAll("-", "−");
}
