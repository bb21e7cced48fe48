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
