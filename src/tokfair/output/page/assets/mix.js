// The reader's own mix of languages, ranked by tokens for the same content, as `tokfair rank` does.
function readMix() {
  const pairs = view.mix.split(",").map((pair) => pair.split(":"));
  const found = pairs.map(([code, share]) => [data.languages.find((each) => encodeURIComponent(each.code) === code), Number(share)]);
  return new Map(found.filter(([language, share]) => language && share >= 0 && share < Infinity));
}

function chooseMix(mix, typedIn) {
  const pairs = [...mix].map(([language, share]) => `${encodeURIComponent(language.code)}:${share}`);
  choose({ section: "mix", mix: pairs.join(",") }, typedIn);
}

function setUpMix() {
  byId("mix-add").append(new Option("Choose…", ""), ...languageOptions(data.languages));
  byId("mix-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const language = languageOf(byId("mix-add").value);
    if (language) chooseMix(readMix().set(language, readMix().get(language) ?? 50));
    byId("mix-add").value = "";
  });
}

function shareField([language, share]) {
  const field = element("input", { type: "number", min: 0, step: "any", value: share, inputmode: "decimal" });
  field.addEventListener("input", () => chooseMix(readMix().set(language, Math.max(field.valueAsNumber || 0, 0)), field));
  const remove = element("button", { type: "button", "aria-label": `Remove ${language.name}` }, "×");
  remove.addEventListener("click", () => {
    chooseMix(new Map([...readMix()].filter(([each]) => each !== language)));
    byId("mix-add").focus();
  });
  return element("li", {}, element("label", {}, isolated(language.name), field), remove);
}

// The whole corpus in the mix's proportions. A language's gaps are filled at its own premium.
function mixCost(shares, tokenizer) {
  const cells = shares.map(([language]) => measure(language, runReference, tokenizer));
  const faults = shares.flatMap(([language], i) => (isMeasured(cells[i]) ? [] : `${language.name}: ${withheldAs(cells[i])}`));
  const premium = shares.reduce((sum, [, share], i) => sum + share * cells[i].premium, 0);
  return { tokenizer, faults, premium, tokens: premium * measure(runReference, runReference, tokenizer).tokens };
}

function drawMix() {
  const mix = [...readMix()];
  if (!lastTyped?.closest?.("#mix-shares")) byId("mix-shares").replaceChildren(...mix.map(shareField));
  const total = mix.reduce((sum, [, share]) => sum + share, 0);
  const shares = mix.filter(([, share]) => share).map(([language, share]) => [language, share / total]);
  byId("mix-answer").replaceChildren(...(shares.length ? mixAnswer(shares) : []));
}

function mixAnswer(shares) {
  const everyone = [...data.tokenizers.keys()];
  const trained = everyone.filter((tokenizer) => !data.baselines[tokenizer]);
  const costs = (trained.length ? trained : everyone).map((tokenizer) => mixCost(shares, tokenizer));
  const ranked = costs.filter(({ faults }) => !faults.length)
    .sort((a, b) => data.encoders[a.tokenizer] - data.encoders[b.tokenizer] || a.tokens - b.tokens);
  const label = ({ tokenizer }) => data.tokenizers[tokenizer];
  const leftOut = costs.filter(({ faults }) => faults.length).map((cost) => `${label(cost)} (${cost.faults.join(", ")})`);
  const thin = shares.filter(([language]) => isThin(language, runReference)).map(([language]) => language.name);
  const notes = [
    leftOut.length && `Not ranked: ${leftOut.join("; ")}.`,
    thin.length && `The evidence for ${joined(thin)} is thin, so do not rely on this order.`,
  ].filter(Boolean).map((text) => element("p", { class: "notice" }, text));
  const mixed = joined(shares.map(([language, share]) => `${fixed(100 * share, 0)}% ${language.name}`));
  if (!ranked.length) return [element("p", {}, `No tokenizer here covers ${mixed}.`), ...notes];

  const [best] = ranked;
  const equals = ranked.filter((cost) => cost.tokens === best.tokens).map(label);
  const aside = ranked.some((cost) => cost.tokens < best.tokens) ? "Encoders aside, the" : "The";
  const rows = ranked.map((cost) => {
    const excess = 100 * (cost.tokens / best.tokens - 1);
    const figures = [Math.round(cost.tokens).toLocaleString("en"), `${excess < 0 ? "" : "+"}${fixed(excess, 1)}%`, fixed(cost.premium)];
    return element("tr", {}, tokenizerHead(cost.tokenizer), ...figures.map((text) => element("td", {}, text)));
  });
  const heads = ["Tokenizer", "Tokens", `Over ${label(best)}`, "Premium"].map((text) => columnHead(text));
  return [
    element("p", { id: "mix-verdict" }, `${aside} fewest tokens for ${mixed}: `, element("b", {}, joined(equals)), "."),
    ...notes,
    scrollingTable("Tokenizers for your mix", "plain", heads, rows),
    faint(`Tokens for this corpus in those proportions, and the mean premium against ${runReference.name}. `,
      "A small lead may not hold on other text: ", element("code", {}, "tokfair rank --result"), " gives intervals."),
  ];
}
