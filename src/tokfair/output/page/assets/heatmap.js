// The heat map. Column 0 is the name, 1 the median, and the rest are the tokenizers.
const HEAT_HEADS = ["Language", "Median", ...data.tokenizers];
const SORT_KEYS = ["name", "", ...data.tokenizers.map((label) => `:${label}`)];
const sortedColumn = () => (SORT_KEYS.includes(view.sort) ? SORT_KEYS.indexOf(view.sort) : 1);
let heatRows = [];
let shownRows = [];

function setUpHeatmap() {
  const heads = HEAT_HEADS.map((text, column) => {
    const head = columnHead(element("button", { type: "button", tabindex: -1 }, isolated(text)), kindOf(column - 2));
    head.addEventListener("click", () => {
      const rising = column === sortedColumn() ? !view.rising : column === 0;
      choose({ section: "heatmap", sort: SORT_KEYS[column], rising: rising ? "1" : "" });
    });
    return head;
  });
  byId("heat").className = heatStyle;
  byId("heat").append(element("thead", {}, element("tr", {}, ...heads)), element("tbody", {}));
  for (const [kind, all] of [["script", "All scripts"], ["family", "All families"]]) {
    const names = data.groups[kind].map(([name]) => name).sort();
    byId(kind).append(new Option(all, ""), ...names.map((name) => new Option(name)));
    byId(kind).addEventListener("change", () => choose({ section: "heatmap", [kind]: byId(kind).value }));
  }
  byId("search").addEventListener("input", () => choose({ section: "heatmap", search: byId("search").value }, "search"));
  byId("show-all").addEventListener("click", () => {
    choose({ search: "", script: "", family: "" });
    byId("search").focus();
  });
}

function drawHeatmap(reference) {
  const inMedian = medianTokenizers(reference);
  heatRows = data.languages.map((language) => {
    const [cells, median] = [measureAll(language, reference), medianOver(inMedian, language, reference)];
    const thin = isThin(language, reference);
    const overall = heatCell(median);
    overall.classList.add("overall");
    const name = element("button", { type: "button", tabindex: -1, title: language.code }, ...marked(language.name, thin && "thin"));
    const row = element("tr", { "data-code": language.code }, rowHead(name), overall, ...cells.map(premiumCell));
    row.addEventListener("click", () => {
      goTo("language", { language: language.code });
      byId("language-title").focus({ preventScroll: true });
    });
    return { language, row, cells, thin, values: [null, median, ...cells.map((cell) => cell.premium ?? null)] };
  });
  const labels = inMedian.map((tokenizer) => data.tokenizers[tokenizer]);
  byId("median-note").textContent = labels.length
    ? `Median: for every language over the same ${counted(labels.length, "tokenizer")} with the widest coverage (${joined(labels)}).`
    : "";
}

function compareRows(a, b) {
  const [column, sign] = [sortedColumn(), view.rising ? 1 : -1];
  if (!column) return sign * byName(a.language, b.language);
  const [first, second] = [a.values[column], b.values[column]];
  // A withheld cell is neither cheap nor dear, and a thin one may be neither: both come last either way.
  return (first === null) - (second === null) || a.thin - b.thin || sign * (first - second);
}

function isInGroup(language, kind) {
  const members = data.groups[kind].find(([name]) => name === view[kind])?.[1];
  return !members || members.includes(language.code);
}

function arrangeHeatmap(reference) {
  shownRows = heatRows
    .filter(({ language }) => isInGroup(language, "script") && isInGroup(language, "family"))
    .map((each) => ({ ...each, distance: distance(each.language, view.search) }))
    .filter((each) => each.distance < Infinity)
    .sort((a, b) => a.distance - b.distance || compareRows(a, b));
  const table = byId("heat");
  table.tBodies[0].replaceChildren(...shownRows.map(({ row }) => row));
  for (const head of table.tHead.rows[0].cells) head.removeAttribute("aria-sort");
  table.tHead.rows[0].cells[sortedColumn()].setAttribute("aria-sort", view.rising ? "ascending" : "descending");
  byId("shown").textContent = describeHeatmap(reference);
  byId("nothing").hidden = shownRows.length > 0;
  table.parentElement.hidden = byId("exports").hidden = !shownRows.length;
  table.parentElement.scrollTop = 0;
  keepOneTabStop(table);
}

function describeHeatmap(reference) {
  const filters = [
    byId("script").value && `script ${view.script}`,
    byId("family").value && `family ${view.family}`,
    view.search.trim() && `closest to “${view.search.trim()}” first`,
  ].filter(Boolean);
  const shown = `${shownRows.length} of ${counted(heatRows.length, "language")}${filters.length ? ` (${filters.join(", ")})` : ""}`;
  return `${shown} against ${reference.name}, by ${HEAT_HEADS[sortedColumn()]}, ${view.rising ? "rising" : "falling"}.`;
}

// The heat map is one stop for Tab. Within it the arrow keys move, and Enter acts as a click.
const PAGE = 15;
const MOVES = {
  ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
  PageUp: [-PAGE, 0], PageDown: [PAGE, 0], Home: [0, -Infinity], End: [0, Infinity],
};
const focusable = (cell) => cell.querySelector("button") ?? cell;
let tabStop = null;

function moveTabStop(cell) {
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = focusable(cell);
  tabStop.tabIndex = 0;
}

function keepOneTabStop(table) {
  if (!tabStop?.isConnected) moveTabStop(table.rows[0].cells[0]);
}

function setUpKeyboard(table) {
  const clamped = (items, index) => items[Math.min(Math.max(index, 0), items.length - 1)];
  table.addEventListener("focusin", ({ target }) => moveTabStop(target.closest("th, td")));
  table.addEventListener("keydown", (event) => {
    const cell = event.target.closest("th, td");
    if (event.altKey || event.metaKey) return; // the browser's Back and Forward
    if (event.key === "Enter" || event.key === " ") {
      cell.click();
    } else if (event.key in MOVES) {
      const [down, right] = MOVES[event.key];
      moveTabStop(clamped(clamped(table.rows, cell.parentElement.rowIndex + down).cells, cell.cellIndex + right));
      tabStop.focus();
    } else {
      return;
    }
    event.preventDefault();
  });
}
