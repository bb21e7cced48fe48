// One language under every tokenizer: its premium, the causes, its domains and a sentence.
function drawLanguage(language, reference) {
  const cells = measureAll(language, reference).map((cell, tokenizer) => ({ ...cell, tokenizer }));
  const measured = cells.filter(isMeasured).sort((a, b) => a.premium - b.premium);
  const ordered = [...measured, ...cells.filter((cell) => !isMeasured(cell))]
    .sort((a, b) => data.baselines[a.tokenizer] - data.baselines[b.tokenizer]);
  byId("language-title").replaceChildren(isolated(language.name), " against ", isolated(reference.name));
  byId("language-view").replaceChildren(
    element("p", { id: "verdict" }, verdict(language, reference, cells, measured)),
    premiumTable(language, ordered),
    faint(
      "The three factors, each a ratio to the reference, multiply to the premium. The first two come ",
      "from the language and its script, and only the third from the tokenizer. The floor is the premium ",
      "if every piece that the pre-tokenizer cuts were one token: under that pre-tokenizer, no vocabulary can beat it."),
    ...(data.domains.length ? [element("h3", {}, "By domain"), domainTable(language, reference)] : []),
    element("h3", {}, "One sentence, as each tokenizer cuts it"),
    ...sentenceView(language, reference),
  );
}

function verdict(language, reference, cells, measured) {
  if (language === reference) return `${language.name} is the reference, so its premium is 1.`;
  if (cells.every((cell) => cell.byReference)) {
    return `Every tokenizer here loses the reference, ${reference.name}, so none has a premium. Choose another.`;
  }
  if (!measured.length) return `No tokenizer here has a premium for ${language.name}.`;
  const trained = measured.filter((cell) => !data.baselines[cell.tokenizer]);
  const rivals = trained.length ? trained : measured;
  const under = (cell) => `${fixed(cell.premium)} under ${data.tokenizers[cell.tokenizer]}`;
  const [lowest, highest] = [rivals[0], rivals.at(-1)];
  const range = lowest === highest ? `is ${under(lowest)}` : `runs from ${under(lowest)} to ${under(highest)}`;
  const fewest = rivals.reduce((best, cell) => (cell.tokens < best.tokens ? cell : best));
  const cheapest = lowest === highest ? "" : ` It takes the fewest tokens under ${data.tokenizers[fewest.tokenizer]}.`;
  const [characters, bytes] = lowest.factors.map((factor) => fixed(factor));
  const shared = counted(sharedSegments(language, reference), "shared segment");
  const opening = rivals.length < measured.length ? "Baselines aside, the" : "The";
  const caution = isThin(language, reference) ? "The evidence is thin, so do not rely on these figures. " : "";
  return `${caution}${opening} premium of ${language.name} ${range}.${cheapest} Over ${shared}, it uses ` +
    `${characters} times as many characters as ${reference.name}, with ${bytes} times as many bytes in each.`;
}

function premiumTable(language, cells) {
  const measured = cells.filter(isMeasured);
  const longest = Math.max(1, ...measured.map((cell) => Math.max(cell.premium, cell.interval?.[1] ?? 0)));
  const hasIntervals = measured.some((cell) => cell.interval);
  const heads = ["Tokens", "Text lost", "Characters", "× bytes per character", "× tokens per byte", "Floor", "Rényi efficiency"];
  const td = (...content) => element("td", {}, ...content);
  const rows = cells.map((cell) => {
    const row = element("tr", {}, tokenizerHead(cell.tokenizer));
    if (!isMeasured(cell)) {
      const why = [element("span", { class: `swatch ${cell.status}` }, withheldAs(cell)), ` ${cell.reason}`];
      row.append(element("td", { class: "why", colspan: heads.length + 1 }, ...why));
      return row;
    }
    row.append(
      element("td", { class: "text" },
        element("b", { class: "figure" }, fixed(cell.premium)), " ", bar(cell, longest), " ",
        element("small", {}, cell.interval?.join("–") ?? "")),
      td(cell.tokens.toLocaleString("en")),
      td(cell.lost === null ? NOTHING : `${fixed(100 * cell.lost, 1)}%`),
      ...cell.factors.map((factor) => td(fixed(factor))),
      td(cell.floor === null ? NOTHING : fixed(cell.floor)),
      td(language.renyi[cell.tokenizer]),
    );
    return row;
  });
  const first = ["Tokenizer", hasIntervals ? "Premium, with 95% interval" : "Premium (no interval)"];
  const all = [...first.map((text) => columnHead(text, "text")), ...heads.map((text) => columnHead(text))];
  return scrollingTable("Premiums of the language", "plain premiums", all, rows);
}

function bar({ premium, interval }, longest) {
  const at = (value) => `${(100 * value) / longest}%`;
  const meter = element("span", { class: "meter wide" },
    element("i", { style: `width:${at(premium)}` }),
    element("span", { class: "parity", style: `left:${at(1)}` }));
  if (interval) {
    const [low, high] = interval;
    meter.append(element("span", { class: "whisker", style: `left:${at(low)};width:${at(high - low)}` }));
  }
  return meter;
}

function domainTable(language, reference) {
  const rows = data.domains.map((name, domain) => {
    const has = sharedSegments(language, reference, domain + 1);
    const cells = data.tokenizers.map((_, tokenizer) =>
      has ? premiumCell(measureDomain(language, reference, tokenizer, domain)) : heatCell(null));
    return element("tr", {}, rowHead(isolated(name || "(none)")), ...cells);
  });
  return heatTable("Premiums of the language by domain", "Domain", rows);
}

// One sentence as each tokenizer cuts it. The pieces stay in one run of text, so letters join.
function sentenceView(language, reference) {
  if (!language.example) {
    return [
      faint(
        "No sentence is quoted: the corpus is your own, its terms forbid it, or the run left them out. ",
        element("code", {}, "tokfair run --examples"), " asks for them, unless counting is joined."),
    ];
  }
  // Only languages with the same gaps are sure to quote the same segment.
  const beside = reference !== language && reference.pattern === language.pattern && reference.example;
  const quoted = beside ? [language, reference] : [language];
  const entries = quoted.flatMap((each) => [element("dt", {}, isolated(each.name)), written(each, each.example.text)]);
  data.tokenizers.forEach((label, tokenizer) => {
    if (!language.example.cuts[tokenizer]) return;
    const cut = quoted.filter((each) => each.example.cuts[tokenizer]);
    const counts = cut.map((each) => {
      const isLossy = measure(each, each.offered ? each : reference, tokenizer).lost > data.lossyAbove;
      const tokens = counted(each.example.cuts[tokenizer][1], "token");
      return element("small", {}, `${tokens} in `, isolated(each.name), isLossy ? " (lossy)" : "");
    });
    entries.push(
      element("dt", {}, isolated(label), ...counts),
      ...cut.map((each) => written(each, ...pieces(each.example, each.example.cuts[tokenizer]))),
    );
  });
  return [
    faint(
      element("span", { class: "on-screen" }, "Each dash under the text is one token, so several under a letter mean that it was cut apart. "),
      "A cut inside a cluster of letters is drawn at its end. Struck-out text is unknown to the tokenizer."),
    element("dl", { class: "cuts" }, ...entries),
  ];
}

function written(language, ...content) {
  const attributes = { class: "sentence", dir: language.example.direction, lang: `und-${language.script}` };
  return element("dd", attributes, ...content);
}

function pieces(example, [text, total, runs]) {
  const characters = Array.from(example.texts[text]);
  const made = [];
  let left = total;
  for (let i = 0; i < runs.length; i += 2) {
    const tokens = Math.abs(runs[i + 1]);
    const unknown = runs[i + 1] < 0;
    const attributes = {
      class: unknown ? "piece unknown" : "piece",
      style: `--tokens:${tokens}`,
      title: counted(tokens, "token") + (unknown ? ", unknown" : ""),
    };
    made.push(element("span", attributes, characters.splice(0, runs[i]).join("")));
    left -= tokens;
  }
  return left ? [...made, "…"] : made;
}
