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
