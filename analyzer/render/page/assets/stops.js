// Stepping through the open result's findings or matches, and explaining the current one.

const OTHER_TEXT = { altered: "It now reads", reformatted: "It now reads", referenced: "Pointer" };

/** The lists that the reader can choose between. A stop has a note, the nodes of a match, or both. */
let tours = [];
let currentStop;

const tour = () => tours[$("#stops").value] ?? [];

function matchStops(result, pattern) {
  const stops = ["left", "right"].flatMap((side) => markMatches(result, side, pattern));
  // An unchanged line stands on both sides, and is one stop.
  return stops.filter(([first]) => !first.closest(".same .right")).map((nodes) =>
    ({ nodes, note: worstNote(result, nodes.map((node) => node.parentNode.dataset.fact)) }));
}

/** Offers what the filters ask for first, then the losses and so on. Empty lists are left out. */
function planTours(result, filters) {
  const pattern = searchPattern(filters.q);
  const stops = [...notesOf(result).values()].map((note) => ({ note }));
  const sets = [...new Set([...askedFor(filters), ...Object.values(FINDINGS)])];
  const offered = [
    ["Matches", pattern ? matchStops(result, pattern) : []],
    ...sets.map(([name, fits]) => [name, stops.filter(({ note }) => fits(note))]),
  ].filter(([, each]) => each.length);
  tours = offered.map(([, each]) => each);
  fill($("#stops"), offered.map(([name], value) => html("option", { value }, name)));
  $("#jumps").hidden = !tours.length;
}

/** Goes to a finding, in the first list that has it. */
function goToNote(note, options) {
  const isIt = (stop) => !stop.nodes && stop.note === note;
  if (!tour().some(isIt)) $("#stops").value = tours.findIndex((each) => each.some(isIt));
  goToStop(tour().find(isIt), options);
}

/** A finding's marks, or its line when a graver mark lies over it. */
function placesOf({ fact, status, at }) {
  const marks = [...texts.querySelectorAll(`mark[data-fact="${fact}"]`)];
  if (marks.length) return marks;
  const lines = [...texts.querySelectorAll(`.${status === "distortion" ? "right" : "left"} .line`)];
  return lines.filter((line) => line.dataset.offset <= at).slice(-1);
}

function goToStop(stop, { scroll = true } = {}) {
  for (const node of texts.querySelectorAll(".current")) node.classList.remove("current");
  currentStop = stop;
  explain(stop);
  const places = stop ? (stop.nodes ?? placesOf(stop.note)) : [];
  for (const place of places) place.classList.add("current");
  const visible = places.find((place) => place.offsetParent);
  if (scroll && visible) bringIntoView(visible);
}

function jump(step) {
  goToStop(tour().at(currentStop ? (tour().indexOf(currentStop) + step) % tour().length : Math.min(step, 0)));
  rememberStop();
}

const rememberStop = () => amend(link({ fact: currentStop?.nodes ? "" : currentStop?.note.fact, needed: "" }));

/** The later call that used a fact, with the value in bold. */
function laterCall({ use: [title, index, text] }) {
  const parts = detailOf(openResult).calls[index].split(text);
  const call = parts.flatMap((part, at) => [at > 0 && html("b", {}, text), part]);
  return html("div", { class: "later" }, html("p", { class: "note" }, title), html("pre", { tabindex: 0 }, call));
}

function explain(stop) {
  const position = stop && html("span", { class: "note" }, `${number(tour().indexOf(stop) + 1)} of ${number(tour().length)}`);
  const note = stop?.note;
  if (!note) {
    const hint = tours.length ? "Press n to jump to the first fact, or choose any that is marked." : "This result has no facts.";
    fill($("#inspector"), html("p", {}, html("span", { class: "why" }, stop ? "This text is not marked as a fact." : hint), position));
    return;
  }
  const distorted = note.status === "distortion";
  const entry = (name, text) => text && [html("dt", {}, name), html("dd", {}, html("code", {}, text))];
  fill(
    $("#inspector"),
    html(
      "p", {},
      html("span", { class: `chip ${note.status}` }, distorted ? note.kind : `${note.status} · ${note.reason}`),
      html("span", { class: "why" }, distorted ? "The compressed text says this, and the original does not." : report.reasons[note.reason]),
      position,
    ),
    html(
      "dl", {},
      entry(distorted ? "Compressed" : note.kind, note.label ? `${note.label}: ${note.text}` : note.text),
      entry(distorted ? "Original" : (OTHER_TEXT[note.reason] ?? "Marker"), note.other),
    ),
    note.use && laterCall(note),
  ).scrollTop = 0;
  const used = $(".later b");
  if (used) used.parentNode.scrollTop = used.offsetTop - used.parentNode.clientHeight / 2;
}
