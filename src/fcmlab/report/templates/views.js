// The page's address holds all that a reader has chosen, as #place?key=value&key=value. Controls
// only change the address, and `show` makes the page follow it; so Back, reload and links all work.

const MOST_BUTTONS = 12;

/** The id that an address points to, and the choices in its query. */
function parseAddress(hash) {
  const [place, query] = hash.slice(1).split("?");
  return { place, choices: new URLSearchParams(query) };
}

/** Go to `place`, after `change` has edited the choices of the present address. */
function go(place, change) {
  const { choices } = parseAddress(location.hash);
  change(choices);
  const hash = `#${place}${choices.size ? "?" : ""}${choices}`;
  if (hash !== location.hash) history.pushState({ visited: true }, "", hash);
  show();
}

function setAll(choices, key, values) {
  choices.delete(key);
  for (const value of values) choices.append(key, value);
}

const sectionOf = (element) => element.closest("section, header").id || "terms";
const panelsOf = (deck) => [...deck.children].filter((child) => "tab" in child.dataset);

/** A section remembers the labels of its tabs, so an inner tab stays when an outer one changes. */
function chooseTab(choices, panel) {
  const labels = panelsOf(panel.parentElement).map((one) => one.dataset.tab);
  const kept = choices.getAll(sectionOf(panel)).filter((one) => !labels.includes(one));
  if (labels.length > 1) setAll(choices, sectionOf(panel), [...kept, panel.dataset.tab]);
}

/** Choose the tabs, and open the details, that an element lies behind. */
function reveal(choices, element) {
  for (let node = element; node; node = node.parentElement) {
    if ("tab" in node.dataset) chooseTab(choices, node);
    if (node.tagName === "DETAILS" && !choices.has("open", node.id)) choices.append("open", node.id);
  }
}

function chosenAlgorithms(choices) {
  return choices.has("algorithm") ? ALGORITHMS.filter((name) => choices.has("algorithm", name)) : ALGORITHMS;
}

function chooseAlgorithms(names) {
  const values = names.length === ALGORITHMS.length ? [] : names.length ? names : [""];
  const inView = all("section").findLast((one) => one.getBoundingClientRect().top < innerHeight / 2);
  go(inView?.id ?? "", (choices) => setAll(choices, "algorithm", values));
}

let drawnFor; // the algorithms and the width of the figures as they stand

/** Make the tabs, details, tables and figures match the address. */
function show() {
  const { choices } = parseAddress(location.hash);
  const chosen = chosenAlgorithms(choices);
  const choice = (id) => (CHOICES[id].includes(choices.get(id)) ? choices.get(id) : CHOICES[id][id === "other" ? 1 : 0]);

  for (const deck of all(".deck")) {
    const panels = panelsOf(deck);
    const labels = panels.map((panel) => panel.dataset.tab);
    const at = Math.max(0, labels.indexOf(choices.getAll(sectionOf(deck)).findLast((one) => labels.includes(one))));
    panels.forEach((panel, n) => panel.classList.toggle("behind", n !== at));
    all(":scope > .tabs button", deck).forEach((button, n) => (button.ariaPressed = n === at));
    all(":scope > .tabs select", deck).forEach((list) => (list.selectedIndex = at));
  }
  for (const details of all("main details")) details.open = choices.has("open", details.id);
  for (const details of all(".numbers[open]")) fillNumbers(details, chosen);
  for (const list of all("select[id]")) list.value = choice(list.id);
  for (const box of all("[data-table]")) fillListing(box, choice, chosen);

  for (const box of all("#chooser input")) box.checked = chosen.includes(box.value);
  const count = chosen.length === ALGORITHMS.length ? "all " : `${chosen.length} of `;
  document.querySelector("#chooser summary span").textContent = count + ALGORITHMS.length;
  for (const row of all("[data-algorithm]")) row.hidden = !chosen.includes(row.dataset.algorithm);
  for (const head of all("[data-column]"))
    for (const row of head.closest("table").rows)
      row.cells[head.cellIndex]?.toggleAttribute("hidden", !chosen.includes(head.dataset.column));

  const width = byId("figures").clientWidth;
  if (drawnFor !== (drawnFor = JSON.stringify([chosen, width])))
    for (const figure of all("figure")) drawFigure(figure, chosen, width);
}

/** Show the view at the address, and scroll to its place. */
function showAndScroll() {
  const { place, choices } = parseAddress(location.hash);
  const target = byId(place);
  if (target) {
    reveal(choices, target);
    history.replaceState({ visited: true }, "", `#${place}${choices.size ? "?" : ""}${choices}`);
  }
  show();
  target?.scrollIntoView();
}

/** Add the buttons, or a drop-down list if they are many, that switch between a deck's panels. */
function addTabs(deck) {
  const panels = panelsOf(deck);
  if (panels.length < 2) return;
  const choose = (n) => go(sectionOf(deck), (choices) => chooseTab(choices, panels[n]));
  const list = html("select", { ariaLabel: "Panel", autocomplete: "off" });
  list.append(...panels.map((panel) => new Option(panel.dataset.tab)));
  list.onchange = () => choose(list.selectedIndex);
  const buttons = panels.map((panel, n) => html("button", { onclick: () => choose(n) }, panel.dataset.tab));
  deck.prepend(html("div", { className: "tabs" }, ...(panels.length > MOST_BUTTONS ? [list] : buttons)));
}

/** Fill the menu that chooses the algorithms. */
function addChooser(chooser) {
  const ticked = () => all("input:checked", chooser).map((box) => box.value);
  for (const [value, style] of STYLES) {
    const box = html("input", { type: "checkbox", value, autocomplete: "off" });
    box.onchange = () => chooseAlgorithms(ticked());
    chooser.querySelector(".choices").append(html("label", {}, box, legendEntry(style, value)));
  }
  const presets = { all: ALGORITHMS, best: ALGORITHMS.slice(0, 5), none: [] };
  for (const button of all("button", chooser)) button.onclick = () => chooseAlgorithms(presets[button.value]);
  chooser.hidden = ALGORITHMS.length < 2;
}

/** Turn a click on a link or on a summary into a change of the address. */
function onClick(event) {
  const link = event.target.closest("a[href^='#']");
  const details = event.target.closest("main summary")?.parentElement;
  if (!event.target.closest("#chooser")) byId("chooser").open = false;
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    const { place, choices: own } = parseAddress(link.hash);
    go(place, (choices) => {
      for (const name of new Set(own.keys())) setAll(choices, name, own.getAll(name));
      reveal(choices, byId(place));
    });
    byId(place).scrollIntoView();
  } else if (details && !link) {
    event.preventDefault();
    const toggle = (choices) => choices[details.open ? "delete" : "append"]("open", details.id);
    go(details.open ? sectionOf(details).replace("terms", "") : details.id, toggle);
  }
}

all(".deck").forEach(addTabs);
addChooser(byId("chooser"));
for (const list of all("select[id]")) {
  list.append(...CHOICES[list.id].map((option) => new Option(option, option)));
  list.onchange = () => go(sectionOf(list), (choices) => choices.set(list.id, list.value));
}
addEventListener("click", onClick);
addEventListener("popstate", (event) => (event.state ? show() : showAndScroll()));
addEventListener("pageshow", show);
addEventListener("resize", show);
addEventListener("beforeprint", () => all("main details:not(.numbers)").forEach((one) => (one.open = true)));
addEventListener("afterprint", show);
showAndScroll();
document.body.classList.add("ready");
