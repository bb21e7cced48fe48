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

// From the view to the screen. Each part is drawn again only when what it rests on has changed.
const languageOf = (code) => data.languages.find((language) => language.code === code);
const languageOptions = (languages) => languages.toSorted(byName).map((each) => new Option(each.name, each.code));
const chosenReference = () => languageOf(byId("reference").value);
const drawn = new Map();

function redraw(part, ...inputs) {
  if (drawn.get(part)?.every((input, i) => input === inputs[i])) return;
  drawn.set(part, inputs);
  part(...inputs);
}

// An address may be old or mistyped: what a menu does not offer gives way to its default.
function select(id, value, fallback) {
  byId(id).value = value;
  if (byId(id).selectedIndex < 0) byId(id).value = fallback;
}

function draw() {
  select("reference", view.reference, runReference.code);
  select("chosen", view.language, data.languages[data.firstLanguage].code);
  for (const id of ["script", "family", "by"]) select(id, view[id], DEFAULTS[id]);
  if (byId("search").value !== view.search) byId("search").value = view.search;
  const reference = chosenReference();
  redraw(drawMix, view.mix);
  redraw(drawReferenceNotes, reference);
  redraw(drawHeatmap, reference);
  redraw(arrangeHeatmap, reference, view.search, view.script, view.family, view.sort, view.rising);
  redraw(drawLanguage, languageOf(byId("chosen").value), reference);
  redraw(drawBreakdowns, reference, view.by);
}

function drawReferenceNotes(reference) {
  for (const name of document.querySelectorAll(".reference")) name.textContent = reference.name;
  for (const note of document.querySelectorAll(".own-reference")) note.hidden = reference === runReference;
  byId("reference-note").replaceChildren(...lossyReferenceNote(reference), ...otherReferenceNote(reference));
  byId("reference-note").hidden = !byId("reference-note").hasChildNodes();
}

function lossyReferenceNote(reference) {
  const losing = data.tokenizers.filter((_, tokenizer) => measure(reference, reference, tokenizer).status === "lossy");
  if (!losing.length) return [];
  return [`The reference, ${reference.name}, is lossy under ${joined(losing)}, so no language has a premium there (“no ref.”). `];
}

function otherReferenceNote(reference) {
  const rerun = (code) => element("code", {}, `--reference ${code}`);
  if (reference !== runReference) {
    return [
      `Premiums are now against ${reference.name}. Intervals, findings and ranks were computed against `,
      `${runReference.name} only; a run with `, rerun(reference.code), " computes them anew.",
    ];
  }
  const missing = data.languages.filter((language) => !language.offered).length;
  if (!missing) return [];
  return [
    `Gaps in the corpus make each pair's totals differ, and this page has no room for those of ${missing} `,
    "possible references. For one that is not offered, run again with ", rerun("LANGUAGE"), ".",
  ];
}

byId("reference").append(...languageOptions(data.languages.filter((language) => language.offered)));
byId("chosen").append(...languageOptions(data.languages));
for (const [id, key, section] of [["reference", "reference", "heatmap"], ["chosen", "language", "language"], ["by", "by", "breakdowns"]]) {
  byId(id).addEventListener("change", () => choose({ section, [key]: byId(id).value }));
}
byId("export-csv").addEventListener("click", () => exportCsv(chosenReference()));
byId("export-image").addEventListener("click", exportImage);
for (const part of document.querySelectorAll(".needs-script")) part.hidden = false;
setUpMix();
setUpHeatmap();
setUpKeyboard(byId("heat"));
setUpPrinting();
followAddress();
