// One result: original beside compressed, each fact marked in place.

const STOPS = { lost: ["distortion", "lost"], recoverable: ["recoverable"], all: ["distortion", ...VERDICTS] };
const OTHER_TEXT = { altered: "It now reads", reformatted: "It now reads", referenced: "Pointer" };

const viewer = $("#viewer");
let opened = { result: null };

function lineNode(line) {
  if (!Array.isArray(line)) return html("div", { class: "fold" }, line.fold);
  const [lineNumber, offset, ...pieces] = line;
  const text = pieces.map((piece) => {
    if (!Array.isArray(piece)) return piece;
    const { status, reason, kind } = opened.notes[piece[1]];
    return html("mark", { class: status, "data-fact": piece[1], title: `${status}: ${reason || kind}` }, piece[0]);
  });
  return html("div", { class: "line", "data-number": lineNumber || "", "data-offset": offset }, html("span", {}, text));
}

function blockNode({ same, left, right }) {
  const side = (name, lines) =>
    html("div", { class: `side ${name}${lines.length ? "" : " empty"}` }, html("div", {}, lines.map(lineNode)));
  return html("div", { class: same ? "block same" : "block changed" }, side("left", left), side("right", right));
}

function notice(result, sentence) {
  const keep = !report.kept && " (PATH is the recording, which --output keeps)";
  return html("p", { class: "notice" }, sentence, keep, ":", html("code", {}, `${report.show} ${result.id} --all`));
}

function drawResult(result) {
  const detail = detailOf(result);
  const notes = Object.entries(detail?.notes ?? {}).map(([fact, [status, kind, reason, at, text, label, other, used, needed]]) =>
    [fact, { status, kind, reason, at, text, label, other, used, needed }]);
  opened = { result, notes: Object.fromEntries(notes), current: undefined };
  fill($("#viewer-title"), html("b", {}, report.tools[result.tool]), html("code", { title: result.arguments }, result.arguments));
  $("#viewer-about").textContent = [
    `${number(result.tokens[0])} → ${count(result.tokens[1], "token")}, ${saved(result.tokens)} saved`,
    result.about,
    `conversation ${report.sessions[result.session]}`,
    `result ${result.id}`,
  ].join("  ·  ");
  const score = VERDICTS.map((verdict, index) => html("mark", { class: verdict }, `${number(result.facts[index])} ${verdict}`));
  fill($("#viewer-score"), score, result.distortions && html("mark", { class: "distortion" }, count(result.distortions, "distortion")));
  $("#stops").value = result.facts[2] || result.distortions ? "lost" : result.facts[1] ? "recoverable" : "all";
  $("#jumps").hidden = $("#inspector").hidden = !detail;
  if (detail) {
    const folded = detail.blocks.some(({ left, right }) => !left.every(Array.isArray) || !right.every(Array.isArray));
    const heads = html("div", { class: "heads" }, html("b", {}, "Original"), html("b", {}, "Compressed"));
    fill($("#texts"), folded && notice(result, "To stay small, this page leaves out part of this text. To see it all"), heads, detail.blocks.map(blockNode));
  } else {
    fill($("#texts"), notice(result, "To stay small, this page leaves out this result's text. To see it"));
  }
  $("#texts").scrollTop = 0;
}

/** The facts to jump between: distortions, then the rest as they stand in the original. */
function stops() {
  const wanted = STOPS[$("#stops").value];
  return Object.keys(opened.notes).filter((fact) => wanted.includes(opened.notes[fact].status));
}

/** A fact's marks, or its line when a graver mark lies over it. */
function placesOf(fact) {
  const marks = [...viewer.querySelectorAll(`mark[data-fact="${fact}"]`)];
  if (marks.length) return marks;
  const { status, at } = opened.notes[fact];
  const lines = [...viewer.querySelectorAll(`.${status === "distortion" ? "right" : "left"} .line`)];
  return lines.filter((line) => line.dataset.offset <= at).slice(-1);
}

function inspect(fact, { scroll = true } = {}) {
  for (const node of viewer.querySelectorAll(".current")) node.classList.remove("current");
  const note = Object.hasOwn(opened.notes, fact) && opened.notes[fact];
  opened.current = note ? fact : undefined;
  const all = stops();
  $("#previous-stop").disabled = $("#next-stop").disabled = !all.length;
  if (!note) {
    const hint = all.length ? "Press n to jump to the first, or choose any marked fact." : "There are none of these to jump to.";
    fill($("#inspector"), html("p", { class: "note" }, hint));
    return;
  }
  const places = placesOf(fact);
  for (const place of places) place.classList.add("current");
  if (scroll) places.find((place) => place.offsetParent)?.scrollIntoView({ block: "center" });
  const distorted = note.status === "distortion";
  const entry = (name, text) => text && [html("dt", {}, name), html("dd", {}, html("code", {}, text))];
  fill(
    $("#inspector"),
    html(
      "p", {},
      html("span", { class: `chip ${note.status}` }, distorted ? note.kind : `${note.status} · ${note.reason}`),
      html("span", { class: "why" }, distorted ? "The compressed text says this, and the original does not." : report.reasons[note.reason]),
      all.includes(fact) && html("span", { class: "note" }, `${number(all.indexOf(fact) + 1)} of ${number(all.length)}`),
    ),
    html(
      "dl", {},
      entry(distorted ? "Compressed" : note.kind, note.label ? `${note.label}: ${note.text}` : note.text),
      entry(distorted ? "Original" : (OTHER_TEXT[note.reason] ?? "Marker"), note.other),
      entry("Needed", note.used),
    ),
  );
}

function choose(fact, options) {
  inspect(fact, options);
  history.replaceState(null, "", link({ fact: opened.current, needed: "" }));
}

function jump(step) {
  const all = stops();
  const here = Number(opened.current);
  const ahead = step > 0 ? all.find((fact) => fact > here) : all.findLast((fact) => fact < here);
  choose(ahead ?? all.at(step > 0 ? 0 : -1));
}

const neighbours = () => (listed.includes(opened.result) ? listed : report.results);

function turnTo(step) {
  const next = neighbours()[neighbours().indexOf(opened.result) + step];
  if (next) location.replace(resultLink(next));
}

function showViewer({ result: id, fact, needed }) {
  const result = id && report.results.find((each) => each.id === id);
  if (!result) {
    viewer.close();
    return;
  }
  if (result !== opened.result) drawResult(result);
  if (!viewer.open) viewer.showModal();
  const at = neighbours().indexOf(result);
  $("#position").textContent = `${number(at + 1)} of ${number(neighbours().length)}`;
  $("#previous-result").disabled = at === 0;
  $("#next-result").disabled = at === neighbours().length - 1;
  $("#copy").textContent = "Copy link";
  $("#texts").focus();
  const used = needed && Object.keys(opened.notes).find((each) => opened.notes[each].needed === Number(needed));
  inspect(fact ?? used ?? result.lead?.fact.toString());
}

async function copyLink() {
  try {
    await navigator.clipboard.writeText(location.href);
    $("#copy").textContent = "Copied";
  } catch {
    $("#copy").textContent = "Copy it from the address bar";
  }
}

function setUpViewer() {
  const actions = {
    "next-stop": ["n", () => jump(1)],
    "previous-stop": ["p", () => jump(-1)],
    "next-result": ["j", () => turnTo(1)],
    "previous-result": ["k", () => turnTo(-1)],
    close: [null, () => viewer.close()],
    copy: [null, copyLink],
  };
  for (const [id, [, act]] of Object.entries(actions)) $(`#${id}`).addEventListener("click", act);
  document.addEventListener("keydown", (event) => {
    if (!viewer.open || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = Object.values(actions).find(([key]) => key === event.key);
    if (!action) return;
    event.preventDefault();
    action[1]();
  });
  viewer.addEventListener("close", () => viewer.open || history.replaceState(null, "", resultLink()));
  $("#stops").addEventListener("input", () => choose(stops()[0]));
  $("#texts").addEventListener("click", ({ target }) => {
    if (target.dataset.fact) choose(target.dataset.fact, { scroll: false });
  });
}
