// What the reader has chosen. It lives in the address, so that it can be shared and Back undoes it.
const DEFAULTS = { search: "", script: "", family: "", sort: "", rising: "", reference: "", language: "", by: "script", mix: "" };
const view = { section: "", ...DEFAULTS };
let lastTyped = null;

function readAddress() {
  const [section, query] = location.hash.slice(1).split("?");
  const given = new URLSearchParams(query);
  for (const [key, value] of Object.entries(DEFAULTS)) view[key] = given.get(key) ?? value;
  view.section = section;
}

function address() {
  const chosen = Object.keys(DEFAULTS).filter((key) => view[key] !== DEFAULTS[key]);
  const query = new URLSearchParams(chosen.map((key) => [key, view[key]])).toString();
  return `#${view.section}${query && "?"}${query}`;
}

// A run of keystrokes in one field is one step for Back.
function choose(changes, typedIn = null) {
  Object.assign(view, changes);
  history[typedIn && typedIn === lastTyped ? "replaceState" : "pushState"](null, "", address());
  lastTyped = typedIn;
  draw();
}

function goTo(section, changes = {}) {
  choose({ ...changes, section });
  byId(section).scrollIntoView();
}

function followAddress() {
  addEventListener("popstate", () => {
    lastTyped = null;
    readAddress();
    draw();
  });
  for (const link of document.querySelectorAll('a[href^="#"]')) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      goTo(link.hash.slice(1));
    });
  }
  readAddress();
  draw();
  if (view.section) byId(view.section)?.scrollIntoView();
}
