// The heat map as it is shown, as a CSV file or an image. Both carry the signature.
function download(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// As in premiums.csv, an apostrophe keeps a spreadsheet from running a label as a formula.
function csvField(value) {
  return typeof value === "string" ? `"${value.replace(/^(?='*[=+\-@\t\r])/, "'").replaceAll('"', '""')}"` : value ?? "";
}

function exportCsv(reference) {
  const signature = byId("signature").textContent;
  const rows = shownRows.map(({ language, cells, thin, values }) => [
    language.code, language.name, reference.code, sharedSegments(language, reference), thin, values[1],
    ...cells.map((cell) => cell.premium ?? withheldAs(cell)), signature,
  ]);
  const head = ["language", "name", "reference", "segments", "thin", "median", ...data.tokenizers, "signature"];
  const lines = [head, ...rows].map((row) => `${row.map(csvField).join(",")}\r\n`);
  // The byte-order mark makes Excel read UTF-8.
  download(new Blob(["\ufeff", ...lines], { type: "text/csv" }), "tokfair-premiums.csv");
}

const IMAGE = { font: "13px system-ui, sans-serif", row: 22, column: 54, margin: 16, narrowest: 760, mostPixels: 16e6 };

function wrapped(pen, text, width) {
  const lines = [""];
  for (const word of text.split(/(?<=[ |])/)) {
    if (lines.at(-1) && pen.measureText(lines.at(-1) + word).width > width) lines.push("");
    lines[lines.length - 1] += word;
  }
  return lines;
}

function exportImage() {
  const { font, row, column, margin, narrowest, mostPixels } = IMAGE;
  const canvas = element("canvas", {});
  const pen = canvas.getContext("2d");
  pen.font = font;
  const [heads, ...rows] = [...byId("heat").rows].map((each) => [...each.cells]);
  const widest = (cells) => Math.max(...cells.map((cell) => pen.measureText(cell.textContent).width)) + 10;
  const left = widest(rows.map(([name]) => name));
  const width = Math.max(left + column * (heads.length - 1), narrowest);
  const prose = (...ids) => ids.flatMap((id) => wrapped(pen, byId(id).textContent, width));
  const [above, below] = [prose("heat-title", "shown"), prose("median-note", "basis", "source", "signature")];
  const top = above.length * row + widest(heads.slice(1));
  const size = [width, top + (rows.length + below.length + 1) * row].map((length) => length + 2 * margin);
  const scale = Math.min(2, Math.sqrt(mostPixels / size[0] / size[1]));
  [canvas.width, canvas.height] = size.map((length) => Math.ceil(length * scale));

  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.setTransform(scale, 0, 0, scale, margin * scale, margin * scale);
  Object.assign(pen, { font, textBaseline: "middle" });
  const write = (text, x, y, textAlign = "left", fillStyle = "black") => Object.assign(pen, { textAlign, fillStyle }).fillText(text, x, y);
  above.forEach((line, i) => write(line, 0, (i + 0.5) * row));
  below.forEach((line, i) => write(line, 0, top + (rows.length + i + 1.5) * row, "left", "#5b6470"));
  rows.forEach(([name, ...cells], i) => {
    write(name.textContent, 0, top + (i + 0.5) * row);
    cells.forEach((cell, j) => {
      pen.fillStyle = cell.style.backgroundColor || "#e6e8eb";
      pen.fillRect(left + j * column, top + i * row, column - 1, row - 1);
      write(cell.firstChild.textContent, left + (j + 0.5) * column, top + (i + 0.5) * row, "center", cell.matches(".dark") ? "white" : "black");
    });
  });
  pen.rotate(-Math.PI / 2);
  heads.slice(1).forEach((head, j) => write(head.textContent, 6 - top, left + (j + 0.5) * column));
  canvas.toBlob((blob) => download(blob, "tokfair-heatmap.png"));
}

// A browser shrinks the whole page to fit its widest table, so on paper a wide one is cut into several.
const COLUMNS_ON_PAPER = 14;

function copiesForPaper(table) {
  const columns = table.rows[0].cells.length - 1;
  const each = Math.ceil(columns / Math.ceil(columns / COLUMNS_ON_PAPER));
  return Array.from({ length: Math.ceil(columns / each) }, (_, part) => {
    const copy = table.cloneNode(true);
    copy.removeAttribute("id");
    copy.classList.add("on-paper");
    for (const row of copy.rows) {
      [...row.cells].slice(1).filter((_, column) => Math.floor(column / each) !== part).forEach((cell) => cell.remove());
    }
    // A printer's browser leaves buttons out of the heading that it repeats on each page.
    for (const button of copy.querySelectorAll("button")) button.replaceWith(...button.childNodes);
    return copy;
  });
}

function setUpPrinting() {
  const removeCopies = () => document.querySelectorAll(".on-paper").forEach((copy) => copy.remove());
  addEventListener("afterprint", removeCopies);
  addEventListener("beforeprint", () => {
    removeCopies();
    for (const table of document.querySelectorAll("table.heat")) table.after(...copiesForPaper(table));
  });
}
