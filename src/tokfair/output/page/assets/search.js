// Without accents or case, so that "maori" finds Māori and "zh-hant" zh_Hant.
const plainly = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replace(/[-_()\s]+/g, " ").trim();

// Lower is closer: "es" is Spanish before it begins Estonian. Infinity is no match.
function distance(language, search) {
  const wanted = plainly(search);
  const [own, others] = [[language.name, ...language.codes].map(plainly), language.names.map(plainly)];
  const beginsWord = (text) => ` ${text}`.includes(` ${wanted}`);
  const tests = [!wanted || own.includes(wanted), others.includes(wanted), own.some(beginsWord), others.some(beginsWord), own[0].includes(wanted)];
  return tests.includes(true) ? tests.indexOf(true) : Infinity;
}
