// The dialog that shows one result: what it is, where it leads, and its keys.

const viewer = $("#viewer");
let openResult;

/** Links to the same call and original text under each other compressor. */
function otherCompressors(result) {
  const forms = report.results.filter((each) => each.original === result.original);
  return report.names.compressor.map((name, index) => {
    if (index === result.compressor) return html("b", {}, name);
    const other = forms.find((each) => each.compressor === index);
    if (!other) return html("span", {}, `${name}: no change recorded`);
    return html("a", { href: resultLink(other) }, `${name}: ${number(other.facts[2])} lost`);
  });
}

function drawHeader(result) {
  fill($("#viewer-title"), html("b", {}, nameOf("tool", result)), html("code", { title: result.arguments }, result.arguments));
  $("#viewer-about").textContent = [
    `${number(result.tokens[0])} → ${count(result.tokens[1], "token")}, ${saved(result.tokens)} saved`,
    result.about,
    `conversation ${nameOf("session", result)}`,
    `result ${result.id}`,
  ].join("  ·  ");
  const score = VERDICTS.map((verdict, index) => html("mark", { class: verdict }, `${number(result.facts[index])} ${verdict}`));
  fill($("#viewer-score"), score, result.distortions && html("mark", { class: "distortion" }, count(result.distortions, "distortion")));
  fill($("#others"), severalCompressors && ["Compressor:", ...otherCompressors(result)]).hidden = !severalCompressors;
  const missing = detailOf(result) ? result.partial && "part of this text. To see it all" : "this result's text. To see it";
  fill($("#left-out-here"), missing && [`To stay small, this page leaves out ${missing}`, ...commandBox("show", result.id, "--all")]);
  $("#left-out-here").hidden = !missing;
  $("#inspector").hidden = !detailOf(result);
  const at = neighbours().indexOf(result);
  $("#position").textContent = `${number(at + 1)} of ${number(neighbours().length)}`;
  $("#previous-result").disabled = at === 0;
  $("#next-result").disabled = at === neighbours().length - 1;
  $("#copy").textContent = "Copy link";
}

const neighbours = () => (listed.includes(openResult) ? listed : report.results);

function turnTo(step) {
  const next = neighbours()[neighbours().indexOf(openResult) + step];
  if (!next) return;
  amend(resultLink(next));
  showViewer(state());
}

/** Goes to the finding that the address names, or else to what the result's row quotes. */
function goToStart(result, filters) {
  const notes = notesOf(result);
  const named = notes.get(filters.fact) ?? [...notes.values()].find(({ needed }) => String(needed) === filters.needed);
  const note = named ?? (!tour()[0]?.nodes && (leadingNote(result, filters) ?? notes.get(String(result.lead?.fact))));
  if (note) goToNote(note);
  else goToStop(tour()[0]?.nodes && tour()[0]);
}

function showViewer(filters) {
  openResult = resultsById.get(filters.result);
  const unknown = filters.result && !openResult;
  $("#message").hidden = !unknown;
  if (unknown) fill($("#message"), "This page has no result ", html("code", {}, filters.result), ". The link may be for another report.");
  if (!openResult) {
    viewer.close();
    return;
  }
  drawHeader(openResult);
  drawTexts(openResult);
  planTours(openResult, filters);
  if (!viewer.open) viewer.showModal();
  fitWidth();
  texts.focus();
  goToStart(openResult, filters);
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
  const keys = new Map([...Object.values(actions), ["w", () => $("#wrap").click()]]);
  document.addEventListener("keydown", (event) => {
    if (!viewer.open || event.ctrlKey || event.metaKey || event.altKey || !keys.has(event.key)) return;
    event.preventDefault();
    keys.get(event.key)();
  });
  // When Back closed it, the address has no open result any more.
  viewer.addEventListener("close", () => openResult && !viewer.open && leaveResult());
  $("#stops").addEventListener("input", () => {
    currentStop = undefined;
    jump(1);
  });
  const refit = () => {
    fitWidth();
    goToStop(currentStop);
  };
  $("#wrap").addEventListener("change", refit);
  addEventListener("resize", () => viewer.open && !$("#wrap").checked && refit());
  texts.addEventListener("scroll", shiftLines);
  texts.addEventListener("click", ({ target }) => {
    const note = notesOf(openResult).get(target.closest("mark")?.dataset.fact);
    if (!note) return;
    goToNote(note, { scroll: false });
    rememberStop();
  });
}
