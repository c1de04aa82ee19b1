// The list of results, with its search and filters.

const FIRST_ROWS = 10;
const MORE_ROWS = 100;
const [BEFORE_VALUE, AFTER_VALUE] = [30, 90];

let listed = report.results;
let listedFor;

function chips(result) {
  return [
    result.distortions && html("span", { class: "chip distortion" }, count(result.distortions, "distortion")),
    result.needed && html("span", { class: "chip lost" }, `${number(result.needed)} needed`),
    severalCompressors && html("span", { class: "chip by" }, nameOf("compressor", result)),
  ];
}

/** Part of one side of a result, in the form of its `lead`. `locate` picks the part from the text and its pieces. */
function excerpt(result, side, locate) {
  const pieces = [];
  const text = sideText(result, side, (piece) => pieces.push(piece));
  const [start, end] = locate(text, pieces) ?? [];
  if (start === undefined) return undefined;
  const under = pieces.filter((piece) => piece.start < end && piece.start + piece.words.length > start);
  const before = text.slice(Math.max(start - BEFORE_VALUE - 1, 0), start).split(/[\n\0]/).at(-1);
  const after = text.slice(end, end + AFTER_VALUE).split(/[\n\0]/)[0];
  return {
    status: worstNote(result, under.map(({ fact }) => fact))?.status ?? "found",
    line: under[0]?.number ?? 1,
    parts: [before.length > BEFORE_VALUE ? `…${before.slice(1)}` : before, text.slice(start, end), after],
  };
}

/** What a row quotes: the text that was searched for, a finding that the filters ask for, or the worst one. */
function leadOf(result, filters) {
  const pattern = searchPattern(filters.q);
  const firstMatch = (text) => {
    const [match] = text.matchAll(pattern);
    return match && [match.index, match.index + match[0].length];
  };
  const found = pattern && (excerpt(result, "left", firstMatch) ?? excerpt(result, "right", firstMatch));
  if (found || !askedFor(filters).length) return found ?? result.lead;
  const note = leadingNote(result, filters);
  if (!note) return undefined;
  const side = note.status === "distortion" ? "right" : "left";
  const marked = excerpt(result, side, (_, pieces) => {
    const own = pieces.filter(({ fact }) => fact === note.fact);
    const last = own.findLast(({ line }) => line === own[0].line);
    return last && [own[0].start, last.start + last.words.length];
  });
  return marked ?? { status: note.status, parts: ["", note.text, ""] };
}

function leadLine({ status, line, parts: [before, value, after] }) {
  const place = line && html("span", { class: "place" }, `line ${number(line)}`);
  return html("code", { class: "excerpt" }, place, before, html("mark", { class: status }, value), after);
}

function resultRow(result) {
  const facts = factsIn(result, state().dimension);
  const lead = leadOf(result, state());
  const call = html("code", {}, result.arguments || result.call);
  const name = html("span", { class: "name" }, html("b", {}, nameOf("tool", result)), call, chips(result));
  return html("li", {}, html(
    "a", { class: "row", href: resultLink(result), "data-result": result.id },
    html("span", { class: "call" }, name, lead && leadLine(lead)),
    stackedBar(facts),
    html("span", { "data-unit": "lost" }, html("b", { class: facts[2] ? "lost" : "none" }, number(facts[2])), ` of ${number(sum(facts))}`),
    html("span", { "data-unit": "saved" }, saved(result.tokens)),
  ));
}

function showRows(rows) {
  const list = $("#list");
  const from = list.children.length;
  list.append(...listed.slice(from, from + rows).map(resultRow));
  const shown = list.children.length;
  const whole = count(report.results.length, "result");
  const found = listed.length < report.results.length ? `${number(listed.length)} of ${whole} match` : whole;
  $("#count").textContent = shown < listed.length ? `${found}, showing ${number(shown)}` : found;
  $("#more").hidden = shown === listed.length;
  return list.children[from];
}

function warnOfUnsearchedText(query = "") {
  const unsearched = query.trim() && report.results.filter((result) => result.partial || !detailOf(result)).length;
  $("#unsearched").hidden = !unsearched;
  if (!unsearched) return;
  const warning = `This search misses text that the page leaves out, in ${count(unsearched, "result")}. To search it all`;
  fill($("#unsearched"), warning, commandBox("find", "--", query.trim()));
}

/** Lists what the filters let through. Tells whether they had changed. */
function showList(filters) {
  const key = JSON.stringify(FILTERS.map((name) => filters[name]));
  if (key === listedFor) return false;
  listedFor = key;
  for (const name of CONTROLS) $(`#${name}`).value = filters[name] ?? "";
  listed = filtered(filters);
  const only = Object.entries(LINKED).filter(([name]) => filters[name]).map(([name, say]) => say(filters[name]));
  fill($("#only"), `Only ${only.join("; ")}.`).hidden = !only.length;
  warnOfUnsearchedText(filters.q);
  $("#clear").hidden = !isFiltered(filters);
  for (const note of $$(".unfiltered")) note.hidden = !isFiltered(filters);
  fill($("#list"));
  showRows(history.state?.rows || FIRST_ROWS);
  return true;
}

function setUpList() {
  for (const key of ["tool", "session", "compressor"]) {
    build($(`#${key}`), {}, (report.names[key] ?? []).map((name, value) => html("option", { value }, name)));
  }
  $("#compressor").hidden = !severalCompressors;
  for (const name of CONTROLS) {
    $(`#${name}`).addEventListener("input", ({ target }) => {
      history.replaceState({ step: history.state?.step }, "", link({ [name]: target.value }));
      showList(state());
    });
  }
  $("#more").addEventListener("click", () => showRows(MORE_ROWS).firstChild.focus({ preventScroll: true }));
}
