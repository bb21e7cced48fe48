// A cell's figures against any reference, by the rules of tokfair's metrics/premiums.py.
const data = JSON.parse(document.getElementById("data").textContent);
const runReference = data.languages[data.reference];

// Part 0 is the whole corpus, and part n its n-th domain.
function measure(language, reference, tokenizer, part = 0) {
  const own = language.totals[reference.pattern];
  const base = reference.totals[language.pattern];
  const failed = (reason) => ({ status: "failed", reason });
  if (!own.cells[tokenizer]) return failed(language.failures[tokenizer]);
  if (!own.segments[part]) return failed("It shares no segment with the reference.");
  if (!base.cells[tokenizer]) return failed("The reference language failed.");

  const lostIn = (totals, where) => {
    const lost = totals.cells[tokenizer][1];
    return lost && lost[where] / totals.non_space[where];
  };
  const [ownTokens, , floor] = own.cells[tokenizer];
  const tokens = ownTokens[part];
  const baseTokens = base.cells[tokenizer][0][part];
  const lost = lostIn(own, part);
  const baseLost = Math.max(lostIn(base, part), lostIn(reference.totals[reference.pattern], 0));
  // A lossy reference withholds the whole column, whatever the language's own loss.
  const byReference = language !== reference && baseLost > data.lossyAbove;
  if (byReference || lost > data.lossyAbove) {
    const [share, whose] = byReference ? [baseLost, `the reference, ${reference.name}`] : [lost, "the text"];
    const reason = `It loses ${fixed(100 * share, 1)}% of ${whose}.`;
    return { status: "lossy", reason, tokens, lost: byReference ? null : lost, byReference };
  }
  if (!tokens || !baseTokens) return failed("It gave no tokens.");

  const premium = tokens / baseTokens;
  const characters = own.characters[part] / base.characters[part];
  const size = own.bytes[part] / base.bytes[part];
  const asRun = reference === runReference && !part;
  return {
    status: "ok",
    premium,
    tokens,
    lost,
    factors: [characters, size / characters, premium / size],
    floor: floor === null || part ? null : floor / baseTokens,
    interval: asRun ? language.intervals[tokenizer] : null,
  };
}

// A cell that is withheld as a whole stays withheld in every domain.
function measureDomain(language, reference, tokenizer, domain) {
  const whole = measure(language, reference, tokenizer);
  return isMeasured(whole) ? measure(language, reference, tokenizer, domain + 1) : { ...whole, lost: null };
}

function measureAll(language, reference) {
  return data.tokenizers.map((_, tokenizer) => measure(language, reference, tokenizer));
}

function sharedSegments(language, reference, part = 0) {
  return language.totals[reference.pattern].segments[part];
}

function isThin(language, reference) {
  const shared = sharedSegments(language, reference);
  return shared > 0 && shared < Math.min(data.fewestSegments, sharedSegments(reference, reference) / 4);
}

// One set of tokenizers for every language's median: those that cover the most, baselines aside.
function medianTokenizers(reference) {
  const covered = data.tokenizers.map((_, tokenizer) =>
    data.languages.filter((language) => isMeasured(measure(language, reference, tokenizer))).length);
  const measured = [...covered.keys()].filter((tokenizer) => covered[tokenizer]);
  const trained = measured.filter((tokenizer) => !data.baselines[tokenizer]);
  const entrants = trained.length ? trained : measured;
  const most = Math.max(...entrants.map((tokenizer) => covered[tokenizer]));
  return entrants.filter((tokenizer) => covered[tokenizer] === most);
}

// None unless all of them cover the language: a median over fewer would not compare.
function medianOver(tokenizers, language, reference) {
  const cells = tokenizers.map((tokenizer) => measure(language, reference, tokenizer));
  return cells.every(isMeasured) ? medianPremium(cells) : null;
}

function isMeasured(cell) {
  return cell.status === "ok";
}

function medianPremium(cells) {
  const sorted = cells.filter(isMeasured).map((cell) => cell.premium).sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return sorted.length ? (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2 : null;
}

// Python rounds an exact half to even and toFixed rounds it up: 1.125 must read 1.12 in both.
function fixed(value, digits = 2) {
  const isHalf = (value * 2 ** (digits + 1)) % 2 === 1;
  const scale = 10 ** digits;
  return (isHalf ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(digits);
}
