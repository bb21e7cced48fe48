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
