// Which results the address asks for, and which of their findings.

/** The filters that have a control above the list. */
const CONTROLS = ["q", "verdict", "dimension", "tool", "session", "compressor"];
const inGroup = (title, key) => (value) => `${title} ${report.names[key]?.[value] ?? "unknown"}`;
/** Those that charts and tables link to, with the words for each. */
const LINKED = {
  kind: inGroup("content of the kind", "kind"),
  transform: inGroup("the transform", "transform"),
  ratio: inGroup("tokens kept:", "ratio"),
  point: () => "the results on one point of the chart",
  turn(value) {
    const isIt = ([turn]) => turn === Number(value);
    const [name, turns] = report.turns.find(([, each]) => each.some(isIt)) ?? [];
    return turns ? `turn ${number(turns.findIndex(isIt) + 1)} of ${name}` : "an unknown turn";
  },
};
const FILTERS = [...CONTROLS, ...Object.keys(LINKED)];
const GROUPS = FILTERS.filter((name) => !["q", "verdict", "dimension"].includes(name));

const isFiltered = (filters) => FILTERS.some((name) => filters[name]);
const factsIn = (result, dimension) => result.dimensions[DIMENSIONS.indexOf(dimension)] ?? result.facts;

function hasVerdict(result, { verdict, dimension }) {
  const [retained, recoverable, lost] = factsIn(result, dimension);
  const has = {
    lost,
    recoverable,
    retained: retained && !recoverable && !lost && !result.distortions,
    distortion: result.distortions,
    needed: result.needed,
  };
  return (!dimension || retained + recoverable + lost) && (!verdict || has[verdict]);
}

function filtered(filters) {
  const pattern = searchPattern(filters.q);
  const groups = GROUPS.filter((key) => filters[key]);
  return report.results.filter((result) =>
    groups.every((key) => [result[key]].flat().map(String).includes(filters[key])) &&
    hasVerdict(result, filters) &&
    (!pattern || holds(result, pattern)));
}

const hasStatus = (...wanted) => (note) => wanted.includes(note.status);
/** The sets of findings that a reader can step through, each with its name and its test. */
const FINDINGS = {
  lost: ["Losses", hasStatus("distortion", "lost")],
  recoverable: ["Recoverable facts", hasStatus("recoverable")],
  all: ["All facts", () => true],
};
const BY_VERDICT = {
  recoverable: FINDINGS.recoverable,
  distortion: ["Distortions", hasStatus("distortion")],
  needed: ["Needed facts", (note) => note.needed >= 0],
};

/** The sets that the filters point at, best first. */
function askedFor({ verdict, dimension }) {
  const chosen = Object.hasOwn(BY_VERDICT, verdict) ? [BY_VERDICT[verdict]] : [];
  if (!DIMENSIONS.includes(dimension) || verdict === "distortion") return chosen;
  return [...chosen, ...Object.values(FINDINGS)].map(([name, fits]) =>
    [`${name}: ${dimension}`, (note) => note.dimension === dimension && fits(note)]);
}

/** The finding that a result opens at under these filters: the worst one if it fits, or else the first that does. */
function leadingNote(result, filters) {
  const notes = notesOf(result);
  const worstFirst = [notes.get(String(result.lead?.fact)), ...notes.values()].filter(Boolean);
  return askedFor(filters).map(([, fits]) => worstFirst.find(fits)).find(Boolean);
}
