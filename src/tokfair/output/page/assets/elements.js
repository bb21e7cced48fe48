// Every string becomes a text node or an attribute, never markup.
const NOTHING = "–";
const byId = (id) => document.getElementById(id);
const byName = (a, b) => a.name.localeCompare(b.name, "en");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Isolated, so that a right-to-left label does not reorder its neighbours.
const isolated = (text) => element("bdi", {}, text);
const columnHead = (content, style = "") => element("th", { scope: "col", class: style }, content);
const rowHead = (...content) => element("th", { scope: "row" }, ...content);

const faint = (...content) => element("p", { class: "faint" }, ...content);
const joined = (names) => new Intl.ListFormat("en-GB").format(names);

const kindOf = (tokenizer) => (data.baselines[tokenizer] ? "baseline" : data.encoders[tokenizer] ? "encoder" : "");
const marked = (name, mark) => [isolated(name), ...(mark ? [" ", element("small", { class: "mark" }, mark)] : [])];
const tokenizerHead = (tokenizer) => rowHead(...marked(data.tokenizers[tokenizer], kindOf(tokenizer)));

function scrollingTable(label, style, heads, rows) {
  const head = element("thead", {}, element("tr", {}, ...heads));
  const table = element("table", { class: style }, head, element("tbody", {}, ...rows));
  return element("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": label }, table);
}

const heatStyle = data.tokenizers.length > 9 ? "heat crowded" : "heat";

function heatTable(label, corner, rows) {
  const heads = data.tokenizers.map((text, tokenizer) => columnHead(isolated(text), kindOf(tokenizer)));
  return scrollingTable(label, heatStyle, [columnHead(corner), ...heads], rows);
}

function heatColour(premium) {
  const { lowest, colours } = data.heat;
  const place = Math.min(Math.max(Math.log2(premium / lowest), 0), colours.length - 1);
  const step = Math.min(Math.floor(place), colours.length - 2);
  const mixed = colours[step].map((low, i) => low + (colours[step + 1][i] - low) * (place - step));
  return `rgb(${mixed.map(Math.round)})`;
}

function heatCell(premium) {
  if (premium === null) return element("td", {}, NOTHING);
  const cell = element("td", { style: `background:${heatColour(premium)}` }, fixed(premium));
  cell.classList.toggle("dark", premium >= data.heat.darkFrom);
  return cell;
}

function premiumCell(cell) {
  if (isMeasured(cell)) {
    const made = heatCell(cell.premium);
    if (cell.interval) made.title = `95% interval ${cell.interval.join("–")}`;
    return made;
  }
  const style = cell.byReference ? "withheld" : cell.status;
  const made = element("td", { class: style, title: cell.reason }, withheldAs(cell));
  if (cell.lost) made.append(" ", element("small", {}, `${fixed(100 * cell.lost, 0)}%`));
  return made;
}

const withheldAs = (cell) => (cell.byReference ? "no ref." : cell.status);
