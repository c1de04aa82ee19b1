// The address holds the filters and the open result, so that any view can be shared, and Back undoes each step.

const parsed = (hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));
const state = () => parsed(location.hash);
const NO_RESULT = { result: "", fact: "", needed: "" };

function link(changes, from = state()) {
  const entries = Object.entries({ ...from, ...changes }).filter(([, value]) => value !== "" && value != null);
  // An empty fragment would scroll to the top.
  return `#${new URLSearchParams(entries.filter(([name]) => name !== "all")).toString() || "all"}`;
}
const resultLink = (result) => link({ ...NO_RESULT, result: result?.id });

/** Changes the address without adding a step to the history. */
const amend = (address) => history.replaceState(history.state, "", address);

/** By step of the history, the link that was followed from it. */
const followed = new Map();

/** Adds a step. The one that is left remembers its place, and the new one how far back the list is. */
function advance(address, from) {
  const step = history.state?.step ?? 0;
  followed.set(step, from);
  history.replaceState({ ...history.state, step, scroll: scrollY, rows: $("#list").children.length }, "");
  const listStep = state().result ? history.state.listStep : step;
  history.pushState({ step: step + 1, listStep }, "", address);
}

/** Closing a result goes back to the list, so that it leaves no step on which Back would do nothing. */
function leaveResult() {
  const { step, listStep } = history.state ?? {};
  if (listStep === undefined) amend(resultLink());
  else history.go(listStep - step);
}

function returnToPlace() {
  if (history.state?.scroll === undefined) return false;
  if (!viewer.open) followed.get(history.state.step)?.focus({ preventScroll: true });
  scrollTo(0, history.state.scroll);
  return true;
}
