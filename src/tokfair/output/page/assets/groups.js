// Median premiums of groups of languages, and within each domain. Thin languages stay out.
function drawBreakdowns(reference) {
  const others = data.languages.filter((language) => language !== reference && !isThin(language, reference));
  const groupRows = data.groups[byId("by").value]
    .map(([name, codes]) => ({ name, languages: others.filter((language) => codes.includes(language.code)) }))
    .filter(({ languages }) => languages.length)
    .map(({ name, languages }) => medianRow(name, languages, (language, tokenizer) => measure(language, reference, tokenizer)));
  const kind = byId("by").selectedOptions[0].text;
  byId("by-group").replaceChildren(heatTable(`Premiums by ${kind}`, `${kind} (languages)`, groupRows));

  const domainRows = data.domains.map((name, domain) =>
    medianRow(
      name || "(none)",
      others.filter((language) => sharedSegments(language, reference, domain + 1)),
      (language, tokenizer) => measureDomain(language, reference, tokenizer, domain),
    ));
  byId("by-domain").replaceChildren(
    domainRows.length
      ? heatTable("Premiums by domain", "Domain (languages)", domainRows)
      : faint("This result's corpus is not divided into domains."),
    data.domainsLeftOut ? faint(`Not shown: ${counted(data.domainsLeftOut, "smaller domain")}.`) : "",
  );
}

function medianRow(name, languages, cellOf) {
  const medians = data.tokenizers.map((_, tokenizer) => {
    const cells = languages.map((language) => cellOf(language, tokenizer));
    const covered = cells.filter(isMeasured).length;
    if (cells.length && !covered) return premiumCell({ ...(cells.find((cell) => cell.status === "lossy") ?? cells[0]), lost: null });
    const made = heatCell(medianPremium(cells));
    if (covered < cells.length) made.append(" ", element("small", {}, `n=${covered}`));
    return made;
  });
  const head = rowHead(isolated(name), " ", element("small", {}, `(${languages.length})`));
  return element("tr", {}, head, ...medians);
}
