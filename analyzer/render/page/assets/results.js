// The list of results, with its search and filters.

const FILTERS = ["q", "verdict", "dimension", "tool", "session", "compressor"];
const FIRST_ROWS = 10;
const MORE_ROWS = 100;

let listed = report.results;
let listedFor;

function searchable(result) {
  if (result.searchable === undefined) {
    const lines = (detailOf(result)?.blocks ?? []).flatMap((block) => [block.left, block.same ? [] : block.right].flat());
    const text = lines.filter(Array.isArray).map(([lineNumber, , ...pieces]) =>
      (lineNumber ? "\n" : "") + pieces.map((piece) => (Array.isArray(piece) ? piece[0] : piece)).join(""));
    const names = [result.id, result.call, report.tools[result.tool], report.sessions[result.session], result.about];
    result.searchable = [...names, result.arguments, text.join("")].join("\n").toLowerCase();
  }
  return result.searchable;
}

const factsIn = (result, dimension) => result.dimensions[DIMENSIONS.indexOf(dimension)] ?? result.facts;

function matches(result, { q, verdict, dimension, tool, session, compressor }) {
  const [retained, recoverable, lost] = factsIn(result, dimension);
  const has = {
    lost,
    recoverable,
    retained: retained && !recoverable && !lost && !result.distortions,
    distortion: result.distortions,
    needed: result.needed,
  };
  return (
    (!dimension || retained + recoverable + lost) &&
    (!verdict || has[verdict]) &&
    (!tool || result.tool === Number(tool)) &&
    (!session || result.session === Number(session)) &&
    (!compressor || result.compressor === Number(compressor)) &&
    (!q || searchable(result).includes(q.trim().toLowerCase()))
  );
}

function chips(result) {
  return [
    result.distortions && html("span", { class: "chip distortion" }, count(result.distortions, "distortion")),
    result.needed && html("span", { class: "chip lost" }, `${number(result.needed)} needed`),
    report.compressors.length > 1 && html("span", { class: "chip by" }, shortened(report.compressors[result.compressor])),
  ];
}

/** The line that holds a result's worst finding. */
function leadLine({ status, line, parts: [before, value, after] }) {
  const place = html("span", { class: "place" }, `line ${number(line)}`);
  return html("code", { class: "excerpt" }, place, before, html("mark", { class: status }, value), after);
}

function resultRow(result) {
  const facts = factsIn(result, state().dimension);
  const call = html("code", {}, result.arguments || result.call);
  const name = html("span", { class: "name" }, html("b", {}, report.tools[result.tool]), call, chips(result));
  return html("li", {}, html(
    "a", { class: "row", href: resultLink(result), "data-result": result.id },
    html("span", { class: "call" }, name, result.lead && leadLine(result.lead)),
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

/** Lists what the filters let through. Tells whether they had changed. */
function showList(filters) {
  const key = JSON.stringify(FILTERS.map((name) => filters[name]));
  if (key === listedFor) return false;
  listedFor = key;
  for (const name of FILTERS) $(`#${name}`).value = filters[name] ?? "";
  listed = report.results.filter((result) => matches(result, filters));
  $("#clear").hidden = !FILTERS.some((name) => filters[name]);
  fill($("#list"));
  showRows(FIRST_ROWS);
  return true;
}

function setUpList() {
  const options = (names) => names.map((name, value) => html("option", { value }, name));
  build($("#tool"), {}, options(report.tools));
  build($("#session"), {}, options(report.sessions));
  build($("#compressor"), {}, options(report.compressors)).hidden = report.compressors.length < 2;
  for (const name of FILTERS) {
    $(`#${name}`).addEventListener("input", ({ target }) => {
      history.replaceState(null, "", link({ [name]: target.value }));
      showList(state());
    });
  }
  $("#more").addEventListener("click", () => showRows(MORE_ROWS).firstChild.focus({ preventScroll: true }));
}
