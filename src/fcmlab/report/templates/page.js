"use strict";
const MOST_BUTTONS = 12;
const byId = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Figures travel deflated, at a quarter of their size.
document.querySelectorAll("[data-svg]").forEach(async (figure) => {
  const bytes = Uint8Array.from(atob(figure.dataset.svg), (letter) => letter.charCodeAt(0));
  const inflated = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  figure.insertAdjacentHTML("afterbegin", await new Response(inflated).text());
  delete figure.dataset.svg;
});

// A deck shows one of its panels, chosen by buttons or, among many, from a list.
for (const deck of document.querySelectorAll(".deck")) {
  const panels = [...deck.children];
  if (panels.length < 2) continue;
  const labels = panels.map((panel) => panel.dataset.tab);
  const bar = make("div", { className: "tabs" });
  const show = (chosen) => {
    panels.forEach((panel, n) => (panel.hidden = n !== chosen));
    bar.querySelectorAll("button").forEach((button, n) => (button.ariaPressed = n === chosen));
  };
  if (panels.length > MOST_BUTTONS) {
    const list = make("select", { ariaLabel: "Panel", onchange: () => show(list.selectedIndex) });
    list.append(...labels.map((label) => new Option(label)));
    bar.append(list);
  } else {
    bar.append(...labels.map((textContent, n) => make("button", { textContent, onclick: () => show(n) })));
  }
  deck.prepend(bar);
  show(0);
}

byId("highlight")?.addEventListener("change", ({ target: { value } }) => {
  byId("highlight-rules").textContent =
    value &&
    `svg [class^="algorithm-"]:not(.algorithm-${value}) { opacity: .15 }
     tr.algorithm-${value} > * { background: #fff3c4 }`;
});

if (byId("conditions")) {
  const { labels, pairs } = JSON.parse(byId("conditions").textContent);
  const [one, other, family] = ["one", "other", "family"].map(byId);
  family.append(...[...new Set(labels.map(([name]) => name))].map((name) => new Option(name, name)));
  const compare = () => {
    const turned = !(`${one.value} ${other.value}` in pairs);
    const rows = pairs[turned ? `${other.value} ${one.value}` : `${one.value} ${other.value}`] ?? [];
    byId("duel").replaceChildren();
    for (let [label, wins, ties, losses, effect, p, significant] of rows) {
      if (labels[label][0] !== family.value) continue;
      if (turned) [wins, losses, effect] = [losses, wins, -effect];
      const better = significant ? (effect > 0 ? one : other).selectedOptions[0].text : "";
      const cells = [wins, ties, losses, effect.toFixed(2).replace("-", "−"), p];
      byId("duel").insertRow().append(
        make("th", { textContent: labels[label][1] }),
        ...cells.map((textContent) => make("td", { textContent })),
        make("td", { textContent: better, className: "text" }),
      );
    }
  };
  for (const control of [one, other, family]) control.addEventListener("change", compare);
  compare();
}
